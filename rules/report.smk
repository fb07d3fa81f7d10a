rule write_data_report:
    output: touch(f"{WORK}/x")
rule write_reports:
    output: touch(f"{WORK}/y")
