# Open files that the workflow fetches, each with its SHA-256.
split_lists:
  address: https://raw.githubusercontent.com/YerevaNN/mimic3-benchmarks/ea0314c7cbd369f62e2237ace6f683740f867e3a/
  remedy: >-
    Fetch testset.csv and valset.csv on another machine and pass split_lists=FOLDER, or pass
    split=hash for a split that differs from the papers'.
  files:
    mimic3benchmark/resources/testset.csv: 206d879065dd7ae245e8d8b2bddf962b300f1c21c0351dc7b2ceaf9c308b243a
    mimic3models/resources/valset.csv: e4d70f15f5926b8512ee3542b427333cc7f8bf2109d98ee6568eaee54f650430
physionet2012:
  address: https://physionet.org/files/challenge-2012/1.0.0/
  remedy: Fetch the set-*.tar.gz and Outcomes-*.txt files on another machine and pass data=FOLDER.
  files:
    set-a.tar.gz: 8cb250f179cd0952b4b9ebcf8954b63d70383131670fac1cfee13deaa13ca920
    set-b.tar.gz: b1637a2a423a8e76f8f087896cfc5fdf28f88519e1f4e874fbda69b2a64dac30
    set-c.tar.gz: a4a56b95bcee4d50a3874fe298bf2998f2ed0dd98a676579573dc10419329ee1
    Outcomes-a.txt: 2613ea60ccda29f87571a7d6b09ad130858a8ccd66325bd073365925026883c2
    Outcomes-b.txt: 1305f29734da374a809483229a99f33a9230aa8d4fa74b1a2d6ad788136423d5
    Outcomes-c.txt: 0b32dcb7753c0f18f2f5fde498a28618b8879c5e527ce0dae8ad120dd7e205c9
