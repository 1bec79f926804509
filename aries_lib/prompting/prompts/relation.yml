# Names the task in the benchmark's own terms.
template: |-
  {examples}Premise: {premise}
  Claim: {conclusion}
  Does the premise support or attack the claim? Answer support, attack or neither.
example: |+
  Premise: {premise}
  Claim: {conclusion}
  Answer: {label}

labels: {inference: support, conflict: attack, neutral: neither}
