# The evidence for the form in which each model of the large profile reads a pair. These runs never see a test split.
# Every model tries the same three, at the rate that reconstructed-tuning chose for it, and the best score decides.
development_only: true
corpora: [us2016]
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
  - &both
    task: seqcls
    architecture: encoder-decoder
    model: google-t5/t5-base
    millions: 198
    variant: cloze
    settings: &both-settings {form: cloze, learning_rate: 1.0e-3, frozen_layers: 6, short_decoder: true}
  - {<<: *both, variant: prose, settings: {<<: *both-settings, form: prose}}
  # The other corpora choose nothing. They show how much of seqcls's lead over seqaln comes from the cloze.
  - <<: *both
    variant: separator
    corpora: [us2016, mtc, aaec, cdcp, acsp, abstrct, qt30]
    settings: {<<: *both-settings, form: separator}
  - &encoder
    task: seqcls
    architecture: encoder
    model: FacebookAI/roberta-large
    millions: 302
    variant: cloze
    settings: &encoder-settings {form: cloze, learning_rate: 2.0e-4, frozen_layers: 12}
  - {<<: *encoder, variant: prose, settings: {<<: *encoder-settings, form: prose}}
  - {<<: *encoder, variant: separator, settings: {<<: *encoder-settings, form: separator}}
  - &decoder
    task: seqcls
    architecture: decoder
    model: openai-community/gpt2-medium
    millions: 302
    variant: cloze
    settings: &decoder-settings {form: cloze, learning_rate: 3.0e-4, frozen_layers: 12}
  - {<<: *decoder, variant: prose, settings: {<<: *decoder-settings, form: prose}}
  - {<<: *decoder, variant: separator, settings: {<<: *decoder-settings, form: separator, line_breaks: true}}
  # A later check, which chooses nothing: does the decoder catch up with the encoder if it trains twice as long?
  - {<<: *decoder, variant: six-epochs, corpora: [aaec, qt30], settings: {<<: *decoder-settings, form: prose, epochs: 6}}
