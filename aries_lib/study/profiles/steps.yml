# From the benchmark to the reconstructed protocol, one change at a time. Each variant keeps the changes before it.
# The model and its settings are the cpu profile's, whose own runs are the first step.
corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
split: pair
seeds: [1]
train_pairs: 3000
dev_pairs: 1000

settings:
  learning_rate: 5.0e-5
  epochs: 5
  max_tokens: 128
  class_weight_power: 0.75
  bfloat16: true
  length_buckets: true
  dropout: false
  freeze_embeddings: true
  frozen_layers: 3

systems:
  - &encoder
    task: seqcls
    architecture: encoder
    model: distilbert/distilroberta-base
    millions: 43
    variant: pair-split
    cross_dataset: false
  # amp is a table, and keeps its own neutral pairs. The reconstruction spares mtc and abstrct too, so their runs test it.
  - <<: *encoder
    variant: other-documents
    corpora: [mtc, aaec, cdcp, acsp, abstrct, us2016, qt30]
    sampling: {neutrals: other-documents}
  # mtc has fewer training pairs than the cap.
  - <<: *encoder
    variant: all-pairs
    corpora: [aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
    sampling: {neutrals: reconstructed, train_pairs: all}
