# The published book: all eight corpora on two CPU cores. Every setting is shared across corpora.
corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
split: document
seeds: [1, 2, 3]
train_pairs: 3000
dev_pairs: 1000
cross_pairs: 1000

settings:
  max_tokens: 128
  class_weight_power: 0.75
  bfloat16: true
  length_buckets: true
  dropout: false
  freeze_embeddings: true
  frozen_layers: 3

systems:
  # The tuning profile's five-epochs-half-rate. Twice the rate is no better beyond noise, and can collapse.
  - &encoder
    task: seqcls
    architecture: encoder
    model: distilbert/distilroberta-base
    millions: 43
    settings: {learning_rate: 5.0e-5, epochs: 5}
  - {task: baseline, model: majority}
  - {task: baseline, model: tfidf}
  - {task: baseline, model: premise-only}
  - {task: baseline, model: conclusion-only}
  - {task: baseline, model: distance}
  - {task: baseline, model: position}
  - {task: baseline, model: position-matched}
  # The tuning profile's high-rate, for both.
  - &decoder
    task: seqcls
    architecture: decoder
    model: distilbert/distilgpt2
    millions: 43
    settings: {learning_rate: 2.0e-4, epochs: 5}
  - &both
    task: seqcls
    architecture: encoder-decoder
    model: google-t5/t5-small
    millions: 44
    settings: {learning_rate: 1.0e-3, epochs: 5, short_decoder: true}
  # These take their architecture's rate from seqcls, and no other rate was tried for them.
  - {<<: *encoder, task: tokcls, settings: {learning_rate: 5.0e-5}}
  - {<<: *decoder, task: tokcls, settings: {learning_rate: 2.0e-4}}
  - {<<: *both, task: tokcls, settings: {learning_rate: 1.0e-3}}
  - {<<: *both, task: seqaln, settings: {learning_rate: 1.0e-3, epochs: 5}}

components:
  corpora: [var, wiki, news, essays, web, hotel]
  sizes: [1k, 6k, 12k, 21k]
  seeds: [1]
  settings: {learning_rate: 4.0e-3}
  # A smaller size gets smaller batches and more epochs, so that it still takes enough steps. With BERT, the
  # training loss falls twice as fast. wiki and web have few spans, and need all these epochs.
  systems:
    - {task: stl, model: chars, sizes: [21k], settings: &plain-21k {epochs: 28, batch_words: 600, piece_words: 600}}
    - {task: mtl, model: chars, sizes: [21k], settings: *plain-21k}
    - {task: stl, model: chars+glove, sizes: [21k], settings: *plain-21k}
    - {task: mtl, model: chars+glove, sizes: [21k], settings: *plain-21k}
    - task: stl
      model: chars+glove+bert
      sizes: [21k]
      seeds: [1, 2, 3]
      settings: &deep-21k {<<: *plain-21k, epochs: 14, learning_rate: 3.0e-3}
    - {task: mtl, model: chars+glove+bert, sizes: [21k], settings: *deep-21k}
    - {task: stl, model: chars+glove+elmo, sizes: [21k], settings: *deep-21k, optional: true}
    - {task: mtl, model: chars+glove+elmo, sizes: [21k], settings: *deep-21k, optional: true}
    - {task: stl, model: chars+glove+elmo+bert, sizes: [21k], settings: *deep-21k, optional: true}
    - {task: mtl, model: chars+glove+elmo+bert, sizes: [21k], settings: *deep-21k, optional: true}

    - {task: stl, model: chars, sizes: [12k], settings: &plain-12k {epochs: 28, batch_words: 400, piece_words: 400}}
    - {task: mtl, model: chars, sizes: [12k], settings: *plain-12k}
    - {task: stl, model: chars+glove, sizes: [12k], settings: *plain-12k}
    - {task: mtl, model: chars+glove, sizes: [12k], settings: *plain-12k}
    - task: stl
      model: chars+glove+bert
      sizes: [12k]
      settings: &deep-12k {<<: *plain-12k, epochs: 14, learning_rate: 3.0e-3}
    - {task: mtl, model: chars+glove+bert, sizes: [12k], settings: *deep-12k}
    - {task: stl, model: chars+glove+elmo, sizes: [12k], settings: *deep-12k, optional: true}
    - {task: mtl, model: chars+glove+elmo, sizes: [12k], settings: *deep-12k, optional: true}
    - {task: stl, model: chars+glove+elmo+bert, sizes: [12k], settings: *deep-12k, optional: true}
    - {task: mtl, model: chars+glove+elmo+bert, sizes: [12k], settings: *deep-12k, optional: true}

    - {task: stl, model: chars, sizes: [6k], settings: &plain-6k {epochs: 32, batch_words: 300, piece_words: 300}}
    - {task: mtl, model: chars, sizes: [6k], settings: *plain-6k}
    - {task: stl, model: chars+glove, sizes: [6k], settings: *plain-6k}
    - {task: mtl, model: chars+glove, sizes: [6k], settings: *plain-6k}
    - task: stl
      model: chars+glove+bert
      sizes: [6k]
      settings: &deep-6k {<<: *plain-6k, epochs: 16, learning_rate: 3.0e-3}
    - {task: mtl, model: chars+glove+bert, sizes: [6k], settings: *deep-6k}
    - {task: stl, model: chars+glove+elmo, sizes: [6k], settings: *deep-6k, optional: true}
    - {task: mtl, model: chars+glove+elmo, sizes: [6k], settings: *deep-6k, optional: true}
    - {task: stl, model: chars+glove+elmo+bert, sizes: [6k], settings: *deep-6k, optional: true}
    - {task: mtl, model: chars+glove+elmo+bert, sizes: [6k], settings: *deep-6k, optional: true}

    - {task: stl, model: chars, sizes: [1k], settings: &plain-1k {epochs: 50, batch_words: 300, piece_words: 150}}
    - {task: mtl, model: chars, sizes: [1k], settings: *plain-1k}
    - {task: stl, model: chars+glove, sizes: [1k], settings: *plain-1k}
    - {task: mtl, model: chars+glove, sizes: [1k], settings: *plain-1k}
    - task: stl
      model: chars+glove+bert
      sizes: [1k]
      settings: &deep-1k {<<: *plain-1k, epochs: 30, learning_rate: 3.0e-3}
    - {task: mtl, model: chars+glove+bert, sizes: [1k], settings: *deep-1k}
    - {task: stl, model: chars+glove+elmo, sizes: [1k], settings: *deep-1k, optional: true}
    - {task: mtl, model: chars+glove+elmo, sizes: [1k], settings: *deep-1k, optional: true}
    - {task: stl, model: chars+glove+elmo+bert, sizes: [1k], settings: *deep-1k, optional: true}
    - {task: mtl, model: chars+glove+elmo+bert, sizes: [1k], settings: *deep-1k, optional: true}

    # As Joshi et al. seem to have trained: on sentences, for up to 100 epochs with a patience of 10.
    - task: stl
      model: chars+glove+bert
      variant: sentences
      sizes: [21k]
      settings: {<<: *deep-21k, by_sentence: true, epochs: 100, patience: 10}

    # The control: named entities, with the same tagger.
    - {task: stl, model: chars+glove+bert, corpora: [conll2003], sizes: [21k], settings: *deep-21k, optional: true}
    - task: stl
      model: chars+glove+bert
      corpora: [conll2003]
      sizes: [full]
      settings: {<<: *deep-21k, epochs: 4}
      optional: true

    # The tuning profile's span-head-dropout, which has the best mean there.
    - task: finetune
      model: FacebookAI/roberta-base
      millions: 85
      sizes: [21k]
      settings:
        epochs: 6
        learning_rate: 1.0e-4
        batch_words: 500
        piece_words: 400
        dropout: 0.5
        frozen_layers: 8
        bfloat16: true
        end_tags: true
        inside_weight: 0.3
        span_threshold: 0.2

    - {task: nudge, model: gold, sizes: [21k]}

audit:
  corpora: [mtc, aaec, abstrct, us2016]
  settings: {train_pairs: 3000, dev_pairs: 1000, test_pairs: 2000}
  systems:
    # Every condition, with readers for which a new pair costs next to nothing.
    - {task: audit, model: tfidf}
    - &sentences {task: audit, model: sentence-transformers/all-MiniLM-L6-v2, millions: 11}
    - task: audit
      model: cross-encoder/nli-deberta-v3-xsmall
      millions: 21
      settings: &way {conditions: [plain, pair-split, pair-split+all-training, pair-split+all-training+unweighted]}
    - {task: audit, model: cross-encoder/nli-deberta-v3-base, millions: 85, settings: *way}

    - &linker {<<: *sentences, task: structure, corpora: [mtc, aaec, cdcp, acsp, abstrct, us2016, qt30]}
    # The parser's rivals that read no word, on all its test documents: no corpus reaches this cap.
    - {<<: *linker, model: tfidf, variant: whole-test-split, settings: {test_pairs: 1000000}}

transfer:
  corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
  settings: {train_pairs: 1500, dev_pairs: 600}
  systems:
    - &small {task: pooled, model: cross-encoder/nli-deberta-v3-xsmall, millions: 21}
    - {<<: *small, task: left-out}
    - {<<: *small, task: left-out, variant: no-kin, tests: [us2016, qt30]}
    - &large {task: pooled, model: cross-encoder/nli-deberta-v3-base, millions: 85}
    - {<<: *large, task: left-out}
    - {<<: *large, task: left-out, variant: no-kin, tests: [us2016, qt30]}
    # This study's last run: the finished system, once, on a corpus that was kept aside.
    - {<<: *large, variant: unseen, tests: [mtc2]}

structures:
  corpora: [mtc, aaec, cdcp, acsp, abstrct, us2016, qt30]
  cross_pairs: 1000
  cross_dataset: true
  settings: {finds_units: false, grammar: false, epochs: 3, min_steps: 300}
  systems:
    - &parser {task: parse, model: distilbert/distilroberta-base, millions: 43}
    - &together {<<: *parser, variant: together, together: true}
    # Two epochs of five or six corpora are already more steps than the tuning profile's runs.
    - &abroad {<<: *together, variant: without-essays, left_out: [mtc, aaec], settings: {epochs: 2}}
    - {<<: *abroad, variant: without-science, left_out: [acsp, abstrct]}
    - {<<: *abroad, variant: without-debates, left_out: [us2016, qt30]}
    - {<<: *abroad, variant: without-comments, left_out: [cdcp]}

prompting:
  corpora: [mtc, aaec, cdcp, acsp, amp, abstrct, us2016, qt30]
  # Of the tuning profile's four prompts, this has the best mean on development pairs.
  settings: {prompt: follows, dev_pairs: 100}
  systems:
    - &flan {task: prompt, model: google/flan-t5-base, millions: 100}
    - {<<: *flan, variant: few-shot, settings: {shots: 1}}
