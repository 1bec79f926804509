format: jb-book
root: book/index
parts:
  - caption: The task and the data
    numbered: 1
    chapters:
      - file: book/task
      - file: book/corpora
  - caption: ARIES again
    numbered: 1
    chapters:
      - file: book/setups
      - file: book/in-dataset
      - file: book/claims
      - file: book/reconstruction
  - caption: Joshi et al. again
    numbered: 1
    chapters:
      - file: book/components
      - file: book/spans
  - caption: Past both
    numbered: 1
    chapters:
      - file: book/parser
      - file: book/transfer
      - file: book/prompting
  - caption: Reading on
    chapters:
      - file: book/limits
      - file: book/reproduce
      - file: book/glossary
  - caption: Labs
    chapters:
      - file: book/labs/index
        sections:
          - glob: book/labs/?-*
      - file: book/labs/teachers
        sections:
          - glob: book/labs/solutions/*
  - caption: Your own work
    chapters:
      - file: book/own/install
      - file: book/own/system
      - file: book/own/method
      - file: book/own/prompting
      - file: book/own/corpus
      - file: book/own/text
  - caption: The evidence
    chapters:
      - file: book/explorer
      - file: book/leaderboard
      - file: book/cell-commands
      - file: book/status
      - file: book/cards
      - file: book/method
      - file: book/settings
      - file: book/evidence
      - file: book/speed
      - file: book/executed/index
        sections:
          - file: book/executed/baseline
          - file: book/executed/seqcls
          - file: book/executed/tokcls
          - file: book/executed/seqaln
          - file: book/executed/audit
          - file: book/executed/structure
          - file: book/executed/pooled
          - file: book/executed/left-out
          - file: book/executed/prompt
          - file: book/executed/parse
          - file: book/executed/stl
          - file: book/executed/mtl
          - file: book/executed/finetune
          - file: book/executed/nudge
      - file: book/your-runs
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/reference/commands
      - file: book/reference/troubleshooting
      - file: book/reference/files
      - file: book/reference/runs
      - file: book/reference/cluster
      - file: book/reference/records
      - file: book/reference/library
      - file: book/reference/code
      - file: book/reference/extending
