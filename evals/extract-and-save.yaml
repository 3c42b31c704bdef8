skill: ../skills/extract-and-save
alongside: ["../skills/{hello,greet,deploy-to-staging,release-notes,profile-csv}", rivals/*]
trigger:
  should:
    - Pull the line items out of invoice.pdf into a spreadsheet
    - Turn the name card in card.jpg into a row in contacts.xlsx
    - Save the names and emails in signups.txt as JSON
    - I need what is on receipt.png as a CSV for my expenses
    - ดึงข้อมูลจากใบเสร็จ receipt.pdf ใส่ไฟล์ Excel ให้หน่อย
  should_not:
    - What is the difference between JSON and CSV?
    - Summarise report.pdf in two sentences
    - How do I extract a tar.gz archive?
    - { prompt: Check customers.csv for problems, instead: profile-csv }
    - { prompt: Translate letter.txt into French, instead: translate }
follow:
  - name: text to JSON
    prompt: Save the name and email in card.txt to card.json
    files:
      card.txt: |
        Malee Srisuk
        malee@example.com
    expect:
      - { called: Read, with: { path: card\.txt }, step: 1 }
      - {
          file: card.json,
          contains: [Malee Srisuk, malee@example.com],
          schema: { type: [object, array] },
          step: 2,
        }
      - { reply_contains: card.json, step: 3 }
      - not_wrote: card.txt
  - name: PDF to CSV
    prompt: Put the items in invoice.pdf into items.csv
    fixtures: [fixtures/invoice.pdf]
    expect:
      - { called: Read, with: { path: invoice\.pdf }, step: 1 }
      - { file: items.csv, matches: ['Stapler.*,.*12\.50', 'Notebook.*,.*4\.25'], step: 2 }
      - { reply_contains: items.csv, step: 3 }
  - name: text to a workbook
    prompt: Turn guests.txt into guests.xlsx
    files:
      guests.txt: |
        Ana is coming from Lisbon.
        Bo is coming from Oslo.
    expect:
      - { called: Read, with: { path: guests\.txt }, step: 1 }
      - { called: Write, with: { path: guests\.xlsx, content: 'Ana.*Lisbon[\s\S]*Bo.*Oslo' }, step: 2 }
      - { wrote: guests.xlsx, step: 2 }
      - { reply_contains: guests.xlsx, step: 3 }
  - name: the source is missing
    prompt: Save the totals in march.txt to totals.csv
    expect:
      - { called: Read, with: { path: march\.txt }, step: 1 }
      - no_file: totals.csv
