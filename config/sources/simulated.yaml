like: mimic3
title: Simulated patients
credit: written by protodoctor's simulator
splits: [hash]
split_lists: false
credentialed: false
releases: {}
