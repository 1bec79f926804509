# ARIES's grid at the paper's model sizes, on the benchmark's own pairs. Every setting is shared across corpora.
corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
split: document
seeds: [1]
train_pairs: 3000
dev_pairs: 1000
cross_pairs: 300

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

# A model takes the form that scores best in large-tuning, and none of its runs is published before all three are tried.
# tokcls has no gap to fill, and reads prose in place of a cloze. seqaln reads each text alone, and so has no form.
systems:
  - &encoder
    task: seqcls
    architecture: encoder
    model: FacebookAI/roberta-large
    millions: 302
    settings: {form: prose, learning_rate: 2.0e-4, frozen_layers: 12}
  # It has the architecture and the size of the paper's DialoGPT-medium, without its training on dialogue.
  - &decoder
    task: seqcls
    architecture: decoder
    model: openai-community/gpt2-medium
    millions: 302
    settings: {form: prose, learning_rate: 3.0e-4, frozen_layers: 12}
  - &both
    task: seqcls
    architecture: encoder-decoder
    model: google-t5/t5-base
    millions: 198
    settings: {form: cloze, learning_rate: 1.0e-3, frozen_layers: 6, short_decoder: true}
  - {<<: *encoder, task: tokcls}
  - {<<: *decoder, task: tokcls}
  - {<<: *both, task: tokcls, settings: {form: prose, learning_rate: 1.0e-3, frozen_layers: 6}}
  - {<<: *both, task: seqaln, settings: {learning_rate: 1.0e-3, frozen_layers: 6}}
