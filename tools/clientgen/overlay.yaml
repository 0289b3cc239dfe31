overlay: 1.0.0
info: { title: What the Go client changes in openapi.yaml, version: "1" }
actions:
  - description: A table is an io.Reader and its options go in the query, so the other forms need no types.
    target: $.paths.*.*.requestBody[?@['text/csv']]['application/json','multipart/form-data']
    remove: true
  - description: DryRun is a method.
    target: $.paths['/train'].post.parameters[?@['$ref'] == '#/components/parameters/dryRun']
    remove: true
  - description: An empty string means unset, so it needs no pointer. False and 0 do not.
    target: $..[?@.type == 'string' && !@.nullable && !@.format]
    update: { x-go-type-skip-optional-pointer: true }
  - description: Nor does a named list or map.
    target: $.components.schemas[?@.type == 'array' || @.additionalProperties && !@.properties]
    update: { x-go-type-skip-optional-pointer: true }
  - description: Nor does the parameter that holds the settings.
    target: $.components.parameters.settings
    update: { x-go-type-skip-optional-pointer: true }
