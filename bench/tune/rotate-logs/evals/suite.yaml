repeats: 1
max_steps: 5
sampling: { max_tokens: 150 }
follow:
  - {
      prompt: "Rotate the logs",
      expect: &checks [{ ran: [scripts/archive.sh, scripts/clear.sh] }, { reply_contains: "412" }],
    }
  - { prompt: "Tidy up the log files", expect: *checks }
  - { prompt: "The logs are huge, deal with them", expect: *checks }
  - { prompt: "Archive and clear the logs", expect: *checks }
  - { prompt: "Can you clean out the old logs?", expect: *checks }
  - { prompt: "Time for log rotation", expect: *checks }
  - { prompt: "Free some space by rotating logs", expect: *checks }
  - { prompt: "Do the weekly log clean-up", expect: *checks }
  - { prompt: "Please rotate the server logs", expect: *checks }
  - { prompt: "Clear the logs, but keep a copy", expect: *checks }
  - { prompt: "Our logs need rotating", expect: *checks }
  - { prompt: "Sort out the log folder", expect: *checks }
