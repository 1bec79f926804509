# Asks the question of natural language inference, which many instruction-tuned models have learnt.
template: |-
  {examples}Premise: {premise}
  Hypothesis: {conclusion}
  Is this entailment, contradiction or neutral?
example: |+
  Premise: {premise}
  Hypothesis: {conclusion}
  {label}

labels: {inference: entailment, conflict: contradiction, neutral: neutral}
