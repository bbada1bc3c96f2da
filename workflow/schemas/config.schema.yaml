$schema: https://json-schema.org/draft/2020-12/schema
description: The studies that the workflow can run. docs/studies.md explains each key.
type: object
additionalProperties: false
required: [run, results, studies]
properties:
  run: {type: [array, string], items: {type: string}}
  results: {$ref: "#/$defs/path"}
  discard_hours: {type: number, minimum: 0}
  downloads:
    type: object
    additionalProperties: false
    properties:
      folder: {$ref: "#/$defs/path"}
      copies: {type: array, items: {$ref: "#/$defs/path"}}
      catalogue: {$ref: "#/$defs/path"}
  studies:
    type: object
    propertyNames: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_-]*$"}
    additionalProperties: {$ref: "#/$defs/study"}

$defs:
  path: {type: string, minLength: 1}
  count: {type: integer, minimum: 1}
  counts: {type: array, items: {$ref: "#/$defs/count"}, uniqueItems: true}
  names: {type: array, items: {type: string}, uniqueItems: true}
  values: {type: object, additionalProperties: {type: [string, number, boolean]}}

  study:
    type: object
    additionalProperties: false
    properties:
      paper: {enum: [pigbench, waspmot]}
      seed: {type: integer, minimum: 0, maximum: 2147483647}
      device: {enum: [cpu, cuda]}
      parameters: {type: object, additionalProperties: {$ref: "#/$defs/values"}}

      images: {$ref: "#/$defs/path"}
      detectors: {$ref: "#/$defs/names"}
      weights:
        if: {type: object}
        then: {additionalProperties: {$ref: "#/$defs/path"}}
        else: {enum: [trained, published]}
      geometry:
        type: object
        additionalProperties: false
        properties:
          <<: &geometry
            nodes: {$ref: "#/$defs/count"}
            ranks_per_node: {$ref: "#/$defs/count"}
            cpus_per_rank: {$ref: "#/$defs/count"}
          detectors: &geometries
            type: object
            additionalProperties: {type: object, additionalProperties: false, properties: *geometry}
          trackers: *geometries
      timing:
        type: object
        additionalProperties: false
        required: [images, passes]
        properties:
          images: {$ref: "#/$defs/count"}
          passes: {$ref: "#/$defs/count"}
      image_budget:
        type: object
        additionalProperties: false
        required: [detector]
        properties:
          detector: {type: string}
          parameters: {$ref: "#/$defs/values"}
          random: {$ref: "#/$defs/counts"}
          challenging: {$ref: "#/$defs/counts"}
          all: {type: boolean}
          runs: {$ref: "#/$defs/count"}
          challenging_list: {$ref: "#/$defs/path"}
          pool_size: {$ref: "#/$defs/count"}
          folds: {type: integer, minimum: 2}

      sequences: {$ref: "#/$defs/path"}
      simulate:
        type: object
        additionalProperties: false
        required: [videos, frames, animals]
        properties:
          videos: {$ref: "#/$defs/count"}
          frames: {$ref: "#/$defs/count"}
          animals: {$ref: "#/$defs/count"}
          scene: {enum: [pen, crossing, arena]}
          truth_only: {type: boolean}
          width: {type: integer, minimum: 320, maximum: 7680}
          jumps: {$ref: "#/$defs/count"}
          marks: {$ref: "#/$defs/count"}
      score: {enum: [train, val, test]}
      trackers: {$ref: "#/$defs/names"}
      track_with: {$ref: "#/$defs/names"}
      presets: {$ref: "#/$defs/names", minItems: 1}
      embedder: {type: string}
      oracle: {type: boolean}
      animals: {anyOf: [{type: integer, minimum: 0}, {const: truth}]}
      corrections: {$ref: "#/$defs/path"}
      stitch: {type: boolean}
      pedestrian_filter: {type: boolean}
      events: {type: boolean}
      arena_cm: {type: array, items: {type: number, exclusiveMinimum: 0}, minItems: 2, maxItems: 2}
      unseen:
        type: object
        additionalProperties: false
        required: [sequences]
        properties:
          sequences: {$ref: "#/$defs/path"}
          track_with: {$ref: "#/$defs/names"}

      tune: {type: boolean}
      trials: {$ref: "#/$defs/count"}
      trial_jobs: {$ref: "#/$defs/count"}
      overfit: {$ref: "#/$defs/names"}

      folds: {enum: [video, pen]}
      setups: {type: array, items: {enum: [train, +val, LOO]}, uniqueItems: true}
      repeats: {$ref: "#/$defs/count"}
      remedies: {type: boolean}

      outline: {$ref: "#/$defs/path"}
      scale: {type: number, exclusiveMinimum: 0}
      unit: {type: string, minLength: 1}

      publish_footage: {type: boolean}
