title: PhysioNet 2012
credit: Silva, Moody, Scott, Celi and Mark, Computing in Cardiology 39:245-248, 2012
reader: sources.physionet2012
variables: physionet2012
files: ["set-[abc]", "set-[abc].*", "outcomes-[abc].*"]
splits: [official, hash]
credentialed: false
facts: [mortality] # its length of stay is the hospital's, not the ICU's
default_task: mortality
longest_window: 48
