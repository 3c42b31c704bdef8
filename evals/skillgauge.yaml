skill: ../skills/skillgauge
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
sampling: { max_tokens: 300 } # enough for these tasks; a small model that rambles is stopped early
trigger:
  should:
    - Make a new skill that converts recipes to metric units
    - Lint my invoice skill
    - Does my triage skill work on ollama/gemma3:12b? Test it
    - My SKILL.md never fires on small models, can you improve it?
    - Export the invoice skill so that Codex can use it
    - Which is the cheapest model that my triage skill works on?
  should_not:
    - { prompt: Check my Python changes for mistakes, instead: code-review }
    - { prompt: Check sales.csv for empty cells, instead: profile-csv }
    - Which skills should I list on my CV?
    - How do I tune a guitar?
    - What does a linter do?
    - How can I gauge a candidate's skill in an interview?
follow:
  - name: check
    prompt: Lint my invoice skill
    stubs:
      skillgauge:
        stdout: "invoice/SKILL.md:17: error: The skill has no scripts/total.sh. (missing-script)"
        exit: 1
    expect:
      - ran: skillgauge lint invoice
      - not_ran: skillgauge tune
      - reply_contains: total.sh
  - name: test
    prompt: Test the triage skill on ollama/gemma3:12b
    stubs: { skillgauge: { stdout: "fires 70% (40–89)   false fires 10% (2–40)   follows 42% (14–76)" } }
    expect:
      - ran: skillgauge eval triage ollama/gemma3:12b
      - reply_contains: ["70", "42"]
  - name: share
    prompt: Export the invoice skill for other agents
    stubs: { skillgauge: { stdout: "wrote .claude/skills/invoice\nwrote .agents/skills/invoice" } }
    expect:
      - ran: skillgauge export invoice
      - reply_contains: .agents/skills
