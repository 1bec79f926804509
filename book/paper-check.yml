# Why the paper profile learns so little on mtc. Each run differs from its own there only in what its variant names.
development_only: true
corpora: [mtc]
split: pair
seeds: [1]

settings: {learning_rate: 2.0e-5, batch_size: 16, warmup: 0.1, max_tokens: 512, epochs: 3, clip_norm: 1.0}

systems:
  - task: seqcls
    architecture: encoder
    model: FacebookAI/roberta-large
    millions: 302
    variant: class-weights
    settings: {class_weight_power: 0.75}
  - &alignment
    task: seqaln
    architecture: encoder-decoder
    model: google-t5/t5-base
    millions: 198
    variant: class-weights
    settings: {class_weight_power: 0.75}
  - {<<: *alignment, variant: high-rate, settings: {learning_rate: 3.0e-4}}
  - {<<: *alignment, variant: class-weights-high-rate, settings: {class_weight_power: 0.75, learning_rate: 3.0e-4}}
