# ARIES as its paper describes it (sections 4.1, A.1 and A.2), for one GPU. It takes no shortcut.
corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
split: pair
seeds: [1, 2, 3]

settings:
  learning_rate: 2.0e-5
  batch_size: 16
  warmup: 0.1
  max_tokens: 512
  # The paper gives none of these. A small corpus needs the floor: mtc has 50 steps in an epoch.
  epochs: 20
  patience: 3
  min_steps: 1000
  clip_norm: 1.0

systems:
  - &encoder {task: seqcls, architecture: encoder, model: FacebookAI/roberta-large, millions: 302}
  - &decoder {task: seqcls, architecture: decoder, model: microsoft/DialoGPT-medium, millions: 302}
  - &both {task: seqcls, architecture: encoder-decoder, model: google-t5/t5-base, millions: 198}
  - {<<: *encoder, task: tokcls}
  - {<<: *decoder, task: tokcls}
  - {<<: *both, task: tokcls}
  - {<<: *both, task: seqaln}

# Joshi et al.'s ladder, on the settings' defaults. They give no rate, batch size or number of epochs.
components:
  corpora: [var, wiki, news, essays, web, hotel]
  sizes: [1k, 6k, 12k, 21k]
  seeds: [1]
  systems:
    - {task: stl, model: chars}
    - {task: mtl, model: chars}
    - {task: stl, model: chars+glove}
    - {task: mtl, model: chars+glove}
    - {task: stl, model: chars+glove+elmo}
    - {task: mtl, model: chars+glove+elmo}
    - {task: stl, model: chars+glove+elmo+bert}
    - {task: mtl, model: chars+glove+elmo+bert}
    - {task: stl, model: chars+glove+elmo+bert, corpora: [conll2003], sizes: [21k, full], optional: true}
