# A first run: a few steps on the built-in sample. It shows the method, and is never a finding.
corpora: [sample-town, sample-health, sample-school]
split: document
seeds: [1]

settings:
  epochs: 3
  learning_rate: 3.0e-4
  max_tokens: 128
  class_weight_power: 1
  bfloat16: true
  length_buckets: true
  dropout: false
  freeze_embeddings: true
  frozen_layers: 3

systems:
  - &encoder
    task: seqcls
    architecture: encoder
    model: sentence-transformers/all-MiniLM-L6-v2
    millions: 11
    settings: {epochs: 8}
  # GPT-2 needs more steps, and line breaks between the texts, to learn anything from so few pairs.
  - task: seqcls
    architecture: decoder
    model: distilbert/distilgpt2
    millions: 43
    settings: {epochs: 6, batch_size: 8, learning_rate: 2.0e-4, line_breaks: true}
  - &both
    task: seqcls
    architecture: encoder-decoder
    model: google-t5/t5-small
    millions: 44
    settings: {short_decoder: true, learning_rate: 1.0e-3, epochs: 4}
  # The other set-ups train on one domain, to keep the first run short.
  - {<<: *encoder, task: tokcls, corpora: [sample-town], settings: {}}
  - {<<: *both, task: seqaln, corpora: [sample-town], settings: {learning_rate: 1.0e-3}}
  - {task: baseline, model: majority}
  - {task: baseline, model: tfidf}
  - {task: baseline, model: premise-only}
  - {task: baseline, model: conclusion-only}
  - {task: baseline, model: distance}
  - {task: baseline, model: position}
  - {task: baseline, model: position-matched}

components:
  corpora: [sample-town, sample-health, sample-school]
  sizes: [full]
  seeds: [1]
  settings: {epochs: 30, learning_rate: 1.0e-2, batch_words: 200, hidden: 50}
  systems:
    - {task: stl, model: chars, corpora: [sample-town]}
    - {task: mtl, model: chars, settings: {epochs: 15}}
    - task: finetune
      model: sentence-transformers/all-MiniLM-L6-v2
      millions: 11
      corpora: [sample-town]
      settings: {epochs: 8, learning_rate: 3.0e-4, head_learning_rate: 1.0e-2, batch_words: 200, dropout: 0.1, frozen_layers: 3}
    - {task: nudge, model: gold, corpora: [sample-town]}

audit:
  corpora: [sample-town]
  systems:
    - {task: audit, model: tfidf}
    - {task: structure, model: tfidf}

transfer:
  corpora: [sample-town, sample-health, sample-school]
  systems:
    - &sentences {task: pooled, model: sentence-transformers/all-MiniLM-L6-v2, millions: 11}
    - {<<: *sentences, task: left-out, tests: [sample-school]}

prompting:
  corpora: [sample-town]
  systems:
    - {task: prompt, model: google/flan-t5-small, millions: 25}

structures:
  corpora: [sample-town]
  settings: {finds_units: false, epochs: 8, batch_tokens: 200, frozen_layers: 4}
  systems:
    - {task: parse, model: sentence-transformers/all-MiniLM-L6-v2, millions: 11}
