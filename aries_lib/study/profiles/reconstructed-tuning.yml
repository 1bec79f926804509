# The evidence for the settings of the large models in the reconstructed profile.
# These runs never see a test split.
development_only: true
corpora: [us2016]
split: pair
neutrals: reconstructed
seeds: [1]
train_pairs: 3000
dev_pairs: 1000

settings:
  epochs: 3
  max_tokens: 128
  class_weight_power: 0.5
  bfloat16: true
  length_buckets: true
  dropout: false
  freeze_embeddings: true
  adapter_rank: 16

systems:
  - &both
    task: seqcls
    architecture: encoder-decoder
    model: google-t5/t5-base
    millions: 198
    variant: low-rate
    settings: &both-settings {learning_rate: 3.0e-4, frozen_layers: 6, short_decoder: true}
  - {<<: *both, variant: middle-rate, settings: {<<: *both-settings, learning_rate: 1.0e-3}}
  - {<<: *both, variant: high-rate, settings: {<<: *both-settings, learning_rate: 3.0e-3}}
  - &decoder
    task: seqcls
    architecture: decoder
    model: openai-community/gpt2-medium
    millions: 302
    variant: low-rate
    settings: {learning_rate: 3.0e-4, frozen_layers: 12}
  - {<<: *decoder, variant: middle-rate, settings: {learning_rate: 1.0e-3, frozen_layers: 12}}
  - {<<: *decoder, variant: line-breaks, settings: {learning_rate: 3.0e-4, frozen_layers: 12, line_breaks: true}}
  - &encoder
    task: seqcls
    architecture: encoder
    model: FacebookAI/roberta-large
    millions: 302
    variant: low-rate
    settings: {learning_rate: 7.0e-5, frozen_layers: 12}
  - {<<: *encoder, variant: middle-rate, settings: {learning_rate: 2.0e-4, frozen_layers: 12}}
  - {<<: *encoder, variant: high-rate, settings: {learning_rate: 6.0e-4, frozen_layers: 12}}
