# Raw files to one frame of stays and, per protocol, one of cleaned events.

for name in plan.downloads:

    rule:
        name:
            f"download_{name}"
        output:
            fetched=plan.downloaded(name),
        log:
            f"{LOGS}/download_{name}.log",
        localrule: True
        params:
            call=call("sources.files.download:download", **plan.downloads[name]),
            files=named_files,
        shell:
            JOB


if settings.source == "simulated":

    rule simulate:
        """Write raw MIMIC-III tables of invented patients."""
        output:
            data=directory(plan.data),
        log:
            f"{LOGS}/simulate.log",
        resources:
            **needs(mem_mb=(2000, 0), minutes=(30, 0)),
        params:
            call=call(
                "sources.simulator.simulate:simulate",
                world=Loaded("core.files:read_config", "simulation"),
                protocol=plan.protocol("corrected"),
                **settings.simulation.model_dump(),
            ),
            files=named_files,
        shell:
            JOB


if plan.source.tables:

    rule check_tables:
        """List every problem that can be seen in seconds, then the stays and their filters."""
        input:
            plan.raw_files(),
            lists=plan.split_lists,
        output:
            stays=f"{WORK}/stays.parquet",
            facts=FACTS,
        log:
            f"{LOGS}/check_tables.log",
        resources:
            **needs(mem_mb=(1000, 20)),
        params:
            call=call(
                "sources.mimic.stays:read_stays",
                uses=[f"sources.mimic.{plan.source.reader}"],
                data=plan.data,
                source=plan.loaded_source,
                statics=plan.statics,
            ),
            content=plan.fingerprint(),
            files=named_files,
        shell:
            JOB

    rule scan_events:
        """Read one event table once, for both protocols and all windows."""
        input:
            lambda w: plan.raw_files(w.table),
            stays=rules.check_tables.output.stays,
        output:
            rows=WORK + "/scanned/{table}.parquet",
            counts=WORK + "/scanned/{table}.json",
        log:
            LOGS + "/scan_events/{table}.log",
        threads: lambda w: 2 if w.table == plan.source.event_tables[0] else 1
        resources:
            **needs(mem_mb=(1500, 0), minutes=(10, 0.01)),
        params:
            call=lambda w: call(
                "sources.mimic.scan:scan_events",
                uses=[f"sources.mimic.{plan.source.reader}"],
                data=plan.data,
                source=plan.loaded_source,
                name=w.table,
                items=plan.items,
                hours=plan.longest_window,
            ),
            content=lambda w: plan.fingerprint(w.table),
            files=named_files,
        shell:
            JOB

    rule clean_events:
        """Read the charted text as one protocol prescribes."""
        input:
            rows=plan.scanned("parquet"),
        output:
            events=WORK + "/{protocol}/events.parquet",
            counts=WORK + "/{protocol}/counts.json",
        log:
            LOGS + "/clean_events/{protocol}.log",
        threads: 4
        resources:
            **needs(mem_mb=(1000, 50), minutes=(10, 0.05)),
        params:
            call=lambda w: call(
                "sources.mimic.values:clean_events", protocol=plan.protocol(w.protocol)
            ),
            files=named_files,
        shell:
            JOB

else:

    rule read_challenge:
        """Check and read PhysioNet 2012."""
        input:
            plan.raw_files(),
        output:
            stays=f"{WORK}/stays.parquet",
            facts=FACTS,
            events=f"{WORK}/corrected/events.parquet",
            counts=f"{WORK}/corrected/counts.json",
            scanned=plan.scanned("json")[0],
        log:
            f"{LOGS}/read_challenge.log",
        threads: 4
        resources:
            **needs(mem_mb=(2000, 20)),
        params:
            call=call(
                "sources.physionet2012:read_challenge",
                data=plan.data,
                protocol=plan.protocol("corrected"),
                needs_test_set=settings.split == "official",
            ),
            content=plan.fingerprint(),
            files=named_files,
        shell:
            JOB
