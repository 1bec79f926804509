# Three genres that were kept aside, scored once. Each system has the settings of the profile that its comment names.
# Settle those profiles before you run this one: a setting that is changed afterwards has seen these scores.
corpora: &known [mtc, aaec, cdcp, acsp, abstrct, us2016, qt30]
train_pairs: 3000
dev_pairs: 1000

# As in genres.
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
  - task: seqcls
    architecture: encoder
    model: FacebookAI/roberta-large
    millions: 302
    settings: {form: cloze, learning_rate: 2.0e-4, frozen_layers: 12, prior: true}
    together: true
    left_out: &english [unsc, demosthenes]
  - &position {task: baseline, model: position, together: true, left_out: [unsc, demosthenes, reviews]}
  - {<<: *position, model: position-matched}

# As in cpu.
transfer:
  corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
  settings: {train_pairs: 1500, dev_pairs: 600}
  systems:
    - {task: pooled, model: cross-encoder/nli-deberta-v3-base, millions: 85, tests: *english}

# As in cpu and languages. The profile adapting goes on from these two parsers.
structures:
  corpora: *known
  settings: {finds_units: false, grammar: false, epochs: 3, min_steps: 300}
  systems:
    - {task: parse, model: distilbert/distilroberta-base, millions: 43, together: true, left_out: *english}
    - task: parse
      model: FacebookAI/xlm-roberta-base
      millions: 85
      settings: {frozen_layers: 9}
      together: true
      left_out: [reviews]
