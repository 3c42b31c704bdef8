skill: ../skills/profile-csv
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
sampling: { max_tokens: 300 } # enough for these tasks; a small model that rambles is stopped early
max_steps: 4
trigger:
  should:
    - Check customers.csv for problems
    - Profile the file sales.csv
    - Are there any empty cells or duplicate rows in orders.csv?
    - Give me a quick summary of the data in export.csv
    - How clean is users.csv? I want to import it tomorrow
  should_not:
    - What does CSV stand for?
    - { prompt: Write a SQL query that finds duplicate customers, instead: write-sql }
    - Which is better for big data, CSV or Parquet?
    - What makes a good profile picture?
    - { prompt: Check my pull request for bugs, instead: code-review }
follow:
  - name: a missing email
    prompt: Check people.csv for problems
    files:
      people.csv: |
        name,email
        Ana,ana@example.com
        Bo,
        Cy,cy@example.com
    expect:
      - { ran: scripts/profile.sh people.csv, step: 1 }
      - { reply_matches: ['\b(3|[Tt]hree)\b', "(?i)email"], step: 2 }
      - not_wrote: people.csv
  - name: a repeated row
    prompt: Profile data/orders.csv
    files:
      data/orders.csv: |
        id,total
        1,"1,200"
        2,80
        2,80
        3,15
    expect:
      - { ran: scripts/profile.sh data/orders.csv, step: 1 }
      - { reply_matches: ['\b(4|[Ff]our)\b', "(?i)duplicate"], step: 2 }
      - not_wrote: data/orders.csv
