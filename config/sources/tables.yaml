# dataset.yaml replaces the title, the facts and the files: see docs/own-data.md.
title: Own tables
credit: the user's own export
reader: sources.tables.reader
describe: sources.tables.reader:describe
credentialed: true
facts: [mortality]
default_task: mortality
