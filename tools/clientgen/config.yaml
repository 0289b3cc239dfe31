# The settings of oapi-codegen for api/client. ../go.mod pins its version.
package: client
output: ../../api/client/client.gen.go
generate:
  models: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  # The Open Inference Protocol has clients of its own.
  exclude-tags: [inference]
  exclude-operation-ids: [getOpenAPI, getDocs]
  # Train gives the job and DryRun the plan, so neither needs the union of the two.
  exclude-schemas: [TrainReply]
  prefer-skip-optional-pointer-on-container-types: true
  skip-enum-validate: true
  overlay: { path: overlay.yaml }
  user-templates:
    imports.tmpl: imports.tmpl
    client.tmpl: methods.tmpl
    # A value with a newline is an inline template. These generate no code.
    client-with-responses.tmpl: &nothing "{{print}}\n"
    request-bodies.tmpl: *nothing
