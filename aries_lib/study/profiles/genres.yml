# One large model for each genre that is left out, on the parser's four folds. It learns from the other genres, and is
# scored on the whole test splits of that one, without and with a prior of nearness.
# It has the settings of `large`, but reads a cloze, which starts from what the model knows before any corpus.
corpora: [mtc, aaec, cdcp, acsp, abstrct, us2016, qt30]
split: document
seeds: [1]
train_pairs: 3000
dev_pairs: 1000

settings:
  epochs: 3
  min_steps: 300
  max_tokens: 128
  class_weight_power: 0.75
  bfloat16: true
  length_buckets: true
  dropout: false
  freeze_embeddings: true
  adapter_rank: 16

systems:
  - &encoder
    task: seqcls
    architecture: encoder
    model: FacebookAI/roberta-large
    millions: 302
    settings: {form: cloze, learning_rate: 2.0e-4, frozen_layers: 12, prior: true}
    together: true
    variant: without-essays
    left_out: [mtc, aaec]
  - {<<: *encoder, variant: without-science, left_out: [acsp, abstrct]}
  - {<<: *encoder, variant: without-debates, left_out: [us2016, qt30]}
  - {<<: *encoder, variant: without-comments, left_out: [cdcp]}
  - &position {task: baseline, model: position, together: true, variant: without-essays, left_out: [mtc, aaec]}
  - {<<: *position, variant: without-science, left_out: [acsp, abstrct]}
  - {<<: *position, variant: without-debates, left_out: [us2016, qt30]}
  - {<<: *position, variant: without-comments, left_out: [cdcp]}
  - &matched {<<: *position, model: position-matched}
  - {<<: *matched, variant: without-science, left_out: [acsp, abstrct]}
  - {<<: *matched, variant: without-debates, left_out: [us2016, qt30]}
  - {<<: *matched, variant: without-comments, left_out: [cdcp]}
