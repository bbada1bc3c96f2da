$schema: https://json-schema.org/draft/2020-12/schema
description: The studies that the workflow can run. docs/studies.md explains each key.
type: object
additionalProperties: false
required: [run, results, studies]
properties:
  run: {type: [array, string], items: {type: string}}
  results: {$ref: "#/$defs/path"}
  studies:
    type: object
    propertyNames: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_-]*$"}
    additionalProperties: {$ref: "#/$defs/study"}

$defs:
  path: {type: string, minLength: 1}
  count: {type: integer, minimum: 1}
  names: {type: array, items: {type: string}, uniqueItems: true}
  study:
    type: object
    additionalProperties: false
    properties:
      images: {$ref: "#/$defs/path"}
      detectors: {$ref: "#/$defs/names"}
      sequences: {$ref: "#/$defs/path"}
      simulate:
        type: object
        additionalProperties: false
        required: [videos, frames, animals]
        properties:
          videos: {$ref: "#/$defs/count"}
          frames: {$ref: "#/$defs/count"}
          animals: {$ref: "#/$defs/count"}
      trackers: {$ref: "#/$defs/names"}
      preset: {type: string}
      embedder: {type: string}
      parameters:
        type: object
        additionalProperties:
          type: object
          additionalProperties: {type: [string, number, boolean]}
      oracle: {type: boolean}
      tune: {type: boolean}
      trials: {$ref: "#/$defs/count"}
      trial_jobs: {$ref: "#/$defs/count"}
      seed: {type: integer, minimum: 0, maximum: 2147483647}
      device: {enum: [cpu, cuda]}
      geometry:
        type: object
        additionalProperties: false
        properties:
          nodes: {$ref: "#/$defs/count"}
          ranks_per_node: {$ref: "#/$defs/count"}
          cpus_per_rank: {$ref: "#/$defs/count"}
