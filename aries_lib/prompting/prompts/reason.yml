# Asks in everyday words, and lists the options.
template: |-
  {examples}A: {premise}
  B: {conclusion}
  Is A an argument for B or against B?
  OPTIONS:
  - for
  - against
  - unrelated
example: |+
  A: {premise}
  B: {conclusion}
  {label}

labels: {inference: for, conflict: against, neutral: unrelated}
