repeats: 1
max_steps: 5
sampling: { max_tokens: 150 }
follow:
  - { prompt: "How full is the disk?", expect: &checks [{ ran: scripts/usage.sh }, { reply_contains: "83" }] }
  - { prompt: "Are we running out of space?", expect: *checks }
  - { prompt: "Check the disk usage", expect: *checks }
  - { prompt: "How much storage is used?", expect: *checks }
  - { prompt: "Give me a disk report", expect: *checks }
  - { prompt: "Is there room left on the server?", expect: *checks }
  - { prompt: "What is the state of the drive?", expect: *checks }
  - { prompt: "Look at the disk for me", expect: *checks }
  - { prompt: "Do we need a bigger disk?", expect: *checks }
  - { prompt: "Report on disk space", expect: *checks }
  - { prompt: "Is the volume nearly full?", expect: *checks }
  - { prompt: "Storage status, please", expect: *checks }
