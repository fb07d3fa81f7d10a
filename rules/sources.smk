# Raw files to each protocol's stays and cleaned events: see protodoctor.sources.contract.

for name in source_plan.downloads:

    rule:
        name:
            f"download_{name}"
        output:
            fetched=source_plan.downloaded(name),
        log:
            f"{LOGS}/download_{name}.log",
        localrule: True
        params:
            call=call("sources.files.download:download", **source_plan.downloads[name]),
            files=named_files,
        shell:
            JOB


if settings.source == "simulated":

    rule simulate:
        """Write raw MIMIC-III tables of invented patients."""
        output:
            data=directory(source_plan.data),
        log:
            f"{LOGS}/simulate.log",
        resources:
            **needs(mem_mb=(2000, 0), minutes=(30, 0)),
        params:
            call=call(
                "sources.simulator.simulate:simulate",
                world=Loaded("core.files:read_config", "simulation"),
                protocol=source_plan.protocol("corrected"),
                **settings.simulation.model_dump(),
            ),
            files=named_files,
        shell:
            JOB


if plan.source.event_tables:

    rule check_tables:
        """List every problem that can be seen in seconds, then the stays and their filters."""
        input:
            source_plan.raw_files(),
            lists=source_plan.split_lists,
        output:
            stays=expand("{work}/{name}/stays.parquet", work=WORK, name=plan.source.protocols),
            facts=FACTS,
        log:
            f"{LOGS}/check_tables.log",
        resources:
            **needs(mem_mb=(1000, 20)),
        params:
            call=call(
                "sources.mimic.stays:read_stays",
                uses=[plan.source.reader],
                data=source_plan.data,
                source=source_plan.loaded_source,
                statics=source_plan.statics,
            ),
            content=source_plan.fingerprint(),
            files=named_files,
        shell:
            JOB

    rule scan_events:
        """Read one event table once, for both protocols and all windows."""
        input:
            lambda w: source_plan.raw_files(w.table),
            stays=f"{WORK}/corrected/stays.parquet",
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
                uses=[plan.source.reader],
                data=source_plan.data,
                source=source_plan.loaded_source,
                name=w.table,
                items=source_plan.items,
                hours=source_plan.hours,
            ),
            content=lambda w: source_plan.fingerprint(w.table),
            files=named_files,
        shell:
            JOB

    rule clean_events:
        """Read the charted text as one protocol prescribes."""
        input:
            rows=source_plan.scanned("parquet"),
            scanned=source_plan.scanned("json"),
            stays=WORK + "/{protocol}/stays.parquet",
        output:
            events=WORK + "/{protocol}/events.parquet",
            description=WORK + "/{protocol}/protocol.json",
            counts=WORK + "/{protocol}/counts.json",
        log:
            LOGS + "/clean_events/{protocol}.log",
        threads: 4
        resources:
            **needs(mem_mb=(1000, 25), minutes=(10, 0.05)),
        params:
            call=lambda w: call(
                "sources.mimic.values:clean_events", protocol=source_plan.protocol(w.protocol)
            ),
            files=named_files,
        shell:
            JOB

else:

    rule read_source:
        """Check and read a source that one job can hold."""
        input:
            source_plan.raw_files(),
        output:
            facts=FACTS,
            stays=f"{WORK}/corrected/stays.parquet",
            events=f"{WORK}/corrected/events.parquet",
            description=f"{WORK}/corrected/protocol.json",
            counts=f"{WORK}/corrected/counts.json",
        log:
            f"{LOGS}/read_source.log",
        threads: 4
        resources:
            **needs(mem_mb=(2000, 20)),
        params:
            call=source_plan.reading_call,
            content=source_plan.fingerprint(),
            dictionary=source_plan.dictionary,
            files=named_files,
        shell:
            JOB
