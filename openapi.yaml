openapi: 3.0.3
info:
  title: Radialine
  version: 0.2.0
  license: { name: MIT }
  description: |
    Send a table to `/train`, and call `/predict` on the ADALINE, MADALINE or RBF network that it gives.

    **Tables** come as a file in the body (CSV, TSV, JSON, JSON Lines, xlsx or Parquet, also
    gzipped), as the part `file` of a form, as `instances` in a JSON body, or as the id of a stored
    `dataset`. The format is read from the bytes, not from `Content-Type`. `Content-Encoding` may
    be `gzip` or `deflate`.

    **Options** have the same names in the query, in a form and in a JSON body. Lists are
    comma-separated, repeated or JSON. An unknown option is a 400, and so is one given twice with
    different values.

    **Errors** are RFC 9457 problems, whose `detail` names the cause and the fix.

    **Keys** are needed only if the server has any. Each operation names the scopes that may call
    it; `admin` may call them all.
servers:
  - url: /
security:
  - {}
  - apiKey: []
tags:
  - { name: training }
  - { name: predicting }
  - { name: models }
  - { name: feedback, description: "Settings, labels and live performance." }
  - { name: datasets }
  - { name: inference, description: "The Open Inference Protocol, version 2, with the binary tensor extension." }
  - { name: service }

# Components come first, so that paths and schemas can reuse their text through YAML anchors.
components:
  securitySchemes:
    apiKey: { type: http, scheme: bearer }

  headers:
    Location:
      description: The path of what was created.
      schema: { type: string }

  responses:
    Problem:
      description: |
        | Status | Meaning |
        |---|---|
        | 400 | A malformed request, or an unknown or mistyped option |
        | 401, 403 | No valid key; a key without the scope; or, without keys, a foreign origin or host |
        | 404, 405 | No such resource or route; the wrong method |
        | 408 | The body stalled, or arrived too slowly |
        | 409 | The version or job to delete is in use |
        | 413 | Past a limit on size, which `detail` names |
        | 422 | The data or settings cannot be used, or the job failed |
        | 429 | The queue, the memory or the connections are full |
        | 503 | The database cannot be reached, or the replica is shutting down |
        | 507 | The database's disk is full |
      headers:
        Retry-After:
          description: With 429 and 503, the seconds to wait before trying again.
          schema: { type: integer }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    InferenceError:
      description: The statuses are those of the other routes. A forecast model is a 422.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string, description: The cause and the fix. }

  parameters:
    versionOrAlias: { name: version, in: path, required: true, description: A version's number or an alias., schema: { type: string } }
    jsonLength:
      name: Inference-Header-Content-Length
      in: header
      description: &jsonLength With binary tensors, the length of the JSON before them, in uncompressed bytes.
      schema: { type: integer, minimum: 1 }
    id: { name: id, in: path, required: true, schema: { type: string } }
    ref:
      name: ref
      in: path
      required: true
      description: A name, for its alias `live`; or `name@3`, or `name@alias`.
      schema: { type: string }
    name: { name: name, in: path, required: true, schema: { type: string } }
    aliasName:
      name: alias
      in: path
      required: true
      description: A letter, then letters, digits, `.`, `_` or `-`. A bare model name stands for `live`.
      schema: { type: string }
    cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the previous page.
      schema: { type: string }
    limit:
      name: limit
      in: query
      description: The page size; 100 by default, and at most 1,000.
      schema: { type: integer, minimum: 0 }
    datasetId:
      name: dataset
      in: query
      description: &dataset The id of a stored table, instead of one in the request.
      schema: { type: string }
    header:
      name: header
      in: query
      description: &header Whether the first row names the columns. With `false` they are `c1`, `c2`, and so on.
      allowEmptyValue: true
      schema: { type: boolean }
    columns:
      name: columns
      in: query
      description: &columns The names of the columns in order, for arrays, or instead of a header.
      schema: { type: array, items: { type: string } }
    encoding:
      name: encoding
      in: query
      description: &encoding The text encoding if it is not UTF-8, such as `windows-1252`.
      schema: { type: string }
    sheet:
      name: sheet
      in: query
      description: &sheet A workbook's sheet, by name or by position from 1.
      schema: { type: string }
    separator:
      name: separator
      in: query
      description: &separator One character, or `comma`, `semicolon`, `tab`, `pipe` or `space`. Inferred unless given.
      schema: { type: string }
    decimal:
      name: decimal
      in: query
      description: &decimal The decimal separator, `.` or `,`. Inferred for each column unless given.
      schema: { type: string }
    dateOrder:
      name: date_order
      in: query
      description: &dateOrder The order of day, month and year. Inferred for each column unless given.
      schema: { $ref: "#/components/schemas/DateOrder" }
    missing:
      name: missing
      in: query
      description: &missing More texts and numbers that mean "no value", such as `-9.99`.
      schema: { type: array, items: { type: string } }
    categorical:
      name: categorical
      in: query
      description: &categorical Columns to read as categories, whatever they hold.
      schema: { type: array, items: { type: string } }
    keepCase:
      name: keep_case
      in: query
      description: &keepCase Whether labels that differ only in letter case are distinct. By default they are one, unless the column plainly uses case as a code. A model keeps the choice.
      schema: { type: boolean }
    modelName:
      name: model
      in: query
      description: &model Required. The name to train under, of letters, digits, `.`, `_` and `-`. Each success adds a version.
      schema: { type: string }
    targetColumns:
      name: target
      in: query
      description: &target Required. The column to predict; for regression, one or more.
      schema: { type: array, items: { type: string } }
    algorithmName:
      name: algorithm
      in: query
      description: &algorithm One of `rbf` (the default), `adaline` and `madaline`, or `auto` for the best by validation.
      schema: { type: string }
    taskName:
      name: task
      in: query
      description: &task Inferred from the forecast options, else from the live version, else from the target.
      schema: { $ref: "#/components/schemas/Task" }
    features:
      name: features
      in: query
      description: &features The columns to learn from. By default, every usable one. For a forecast, the covariates whose future values are known; none by default.
      schema: { type: array, items: { type: string } }
    ignore:
      name: ignore
      in: query
      description: &ignore Columns to exclude.
      schema: { type: array, items: { type: string } }
    textColumns:
      name: text
      in: query
      description: &text Columns to read as free text, as hashed words and pairs of words. Text that predicts the target is found by default.
      schema: { type: array, items: { type: string } }
    groupColumn:
      name: group
      in: query
      description: &group Rows with the same value in this column stay on one side of every split. It is not a feature unless `features` names it.
      schema: { type: string }
    orderBy:
      name: order_by
      in: query
      description: &orderBy A column of times or numbers. Validation uses the rows with its highest values.
      schema: { type: string }
    splitMode:
      name: split
      in: query
      description: &split "`auto` (the default) validates on the latest rows if a time is a feature, or else on new entities if an id recurs. `random` turns that off."
      schema: { type: string }
    loss:
      name: loss
      in: query
      description: &loss "What a regression minimizes: `squared`, `absolute`, `huber` or `poisson`. By default it is `squared`, without rows whose target looks mistyped."
      schema: { type: string }
    weight:
      name: weight
      in: query
      description: &weight "The column of row weights, for fitting and metrics."
      schema: { type: string }
    positive:
      name: positive
      in: query
      description: &positive "The class that `threshold`, precision and recall refer to. The default is the rarer of two."
      schema: { type: string }
    trainThreshold:
      name: threshold
      in: query
      description: &trainThreshold "Predict `positive` from this probability upward. `auto` maximizes `metric`, or else `f1`, on out-of-sample rows."
      schema: { type: string }
    metric:
      name: metric
      in: query
      description: &metric "The metric that `min_score` and `threshold=auto` refer to, such as `f1`, `recall` or `mae`."
      schema: { type: string }
    threshold:
      name: threshold
      in: query
      description: &threshold "Predict `positive` from this probability upward, whatever the model's own threshold."
      schema: { type: number, format: double }
    intervalLevel:
      name: level
      in: query
      description: &intervalLevel "Add a regression's `lower` and `upper`, which hold this fraction of the outcomes, such as 0.9."
      schema: { type: number, format: double }
    explain:
      name: explain
      in: query
      description: &explain "Add this many of each row's largest feature contributions, or `all`."
      schema: { type: string }
    scale:
      name: scale
      in: query
      description: &scale Whether to standardize numeric inputs. True by default.
      allowEmptyValue: true
      schema: { type: boolean }
    validation:
      name: validation
      in: query
      description: &validation The fraction of rows to hold out for validation; 0 for none. Automatic by default.
      schema: { type: number, format: double }
    seed:
      name: seed
      in: query
      description: &seed The same seed, data and options give the same model on the same kind of CPU. 0 by default.
      schema: { type: integer, format: int64 }
    preset:
      name: preset
      in: query
      description: &preset The rules as printed, with no scaling, shuffling, dropped columns, validation, restarts, ridge or relevance.
      schema: { $ref: "#/components/schemas/Preset" }
    settings:
      name: params
      in: query
      description: &params The algorithm's settings, which `/algorithms` lists; those not given are tuned. In a query or form, also one by one, as `params.centers=256`.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Params" }
          example: {} # Otherwise Swagger UI fills in a placeholder setting.
    promote:
      name: promote
      in: query
      description: &promote Whether the alias `live` moves to the new version. Under `auto`, the default, it does unless one of the job's `changes` blocks it, or it scores under `min_score`.
      schema: { type: string, enum: [auto, "true", "false"] }
    minScore:
      name: min_score
      in: query
      description: &minScore The worst value of `metric`, by default accuracy or r², with which `promote=auto` promotes.
      schema: { type: number, format: double }
    from:
      name: from
      in: query
      description: &from An ADALINE or MADALINE to continue on these rows, with its encoder frozen.
      schema: { type: string }
    time:
      name: time
      in: query
      description: &time A forecast's time column, or several separated by commas, such as `Date,Time` or `Year,Month`.
      schema: { type: string }
    lags:
      name: lags
      in: query
      description: &lags The number of past values that a forecast's network reads.
      schema: { type: integer }
    horizon:
      name: horizon
      in: query
      description: &horizon How many steps a forecast is tuned and scored for.
      schema: { type: integer }
    season:
      name: season
      in: query
      description: &season The period of a forecast's series, in steps.
      schema: { type: integer }
    series:
      name: series
      in: query
      description: &series The columns that identify stacked series, separated by commas.
      schema: { type: string }
    gaps:
      name: gaps
      in: query
      description: &gaps A forecast's value at a time with no row, `zero` or `interpolate`. Inferred by default.
      schema: { type: string }
    aggregate:
      name: aggregate
      in: query
      description: &aggregate How a forecast combines rows that share a step, `sum` or `mean`. With `frequency` the default is `sum`.
      schema: { type: string }
    resample:
      name: frequency
      in: query
      description: &resample The step to which a forecast resamples the rows, from `minute`, `hour`, `day`, `week`, `month`, `quarter` and `year`, or a duration such as `15m`.
      schema: { type: string }
    dryRun:
      name: dry_run
      in: query
      description: &dryRun Return the plan without training.
      allowEmptyValue: true
      schema: { type: boolean }
    wait:
      name: wait
      in: query
      description: &wait How long to wait for the job to finish before responding, such as `30s`. A bare number is seconds.
      schema: { type: string }
    modelRef:
      name: model
      in: query
      description: &modelRef Required. A name, for its alias `live`; or `name@3`, or `name@alias`.
      schema: { type: string }
    strict:
      name: strict
      in: query
      description: &strict Reject empty cells, unseen categories and values far outside the training range, instead of warning.
      allowEmptyValue: true
      schema: { type: boolean }
    scores:
      name: scores
      in: query
      description: &scores Add the network's raw outputs.
      allowEmptyValue: true
      schema: { type: boolean }
    keep:
      name: keep
      in: query
      description: &keep Input columns to return as they were sent, or `*` for all.
      schema: { type: array, items: { type: string } }
    onError:
      name: on_error
      in: query
      description: &onError "`fail` (the default) rejects the request for one invalid row. `null` gives that row a null prediction and an error."
      schema: { type: string }
    watchDrift:
      name: drift
      in: query
      description: &drift >-
        With false, the rows count neither toward drift nor as irregular values. Use it for synthetic
        rows, such as a probe's or a plot's.
      allowEmptyValue: true
      schema: { type: boolean, default: true }
    steps:
      name: horizon
      in: query
      description: &steps How many steps to forecast. The default is the horizon that the model was tuned for.
      schema: { type: integer }
    level:
      name: level
      in: query
      description: &level The fraction of outcomes that the intervals should contain, 0.9 unless given. From 50 up it is a percentage.
      schema: { type: number, format: double }
    chosenSeries:
      name: series
      in: query
      description: &chosenSeries Which of the stacked series to forecast. The default is all.
      schema: { type: array, items: { type: string } }

  schemas:
    Names:
      description: A list, or one text with commas between the items.
      oneOf:
        - { type: array, items: { $ref: "#/components/schemas/Scalar" } }
        - { type: string }
        - { type: number, format: double }
    Scalar:
      description: A text, or a number or boolean that stands for the text it is written as.
      oneOf: [{ type: string }, { type: number, format: double }, { type: boolean }]
    Label:
      description: A class as it was written; a number or boolean if its whole column was.
      x-go-type: any
      oneOf: [{ type: string }, { type: number, format: double }, { type: boolean }]
    Task: { type: string, enum: [classification, regression, forecast] }
    DateOrder: { type: string, enum: [dmy, mdy, ymd] }
    Preset: { type: string, enum: [textbook] }
    Params: { type: object, additionalProperties: true }
    Warnings:
      description: What was inferred, excluded or imputed.
      type: array
      items: { type: string }
    Vector: { type: array, items: { type: number, format: double } }
    Matrix: { type: array, items: { $ref: "#/components/schemas/Vector" } }

    TableInput:
      type: object
      properties:
        instances:
          description: >-
            The rows, as objects keyed by column or as arrays in the order of `columns`. When
            predicting, arrays without `columns` follow the model's `features`.
          type: array
          items: {}
        dataset: { description: *dataset, type: string }
        header: { description: *header, type: boolean }
        columns: { description: *columns, allOf: [{ $ref: "#/components/schemas/Names" }] }
        encoding: { description: *encoding, type: string }
        sheet: { description: *sheet, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        separator: { description: *separator, type: string }
        decimal: { description: *decimal, type: string }
        date_order: { description: *dateOrder, allOf: [{ $ref: "#/components/schemas/DateOrder" }] }
        missing: { description: *missing, allOf: [{ $ref: "#/components/schemas/Names" }] }
        categorical: { description: *categorical, allOf: [{ $ref: "#/components/schemas/Names" }] }
        keep_case: { description: *keepCase, type: boolean }
    TableForm:
      description: The table, and any of the operation's options as further fields, in any order.
      type: object
      additionalProperties: true
      properties:
        file: { type: string, format: binary }
    TrainOptions:
      type: object
      properties:
        model: { description: *model, type: string }
        target: { description: *target, allOf: [{ $ref: "#/components/schemas/Names" }] }
        algorithm: { description: *algorithm, type: string }
        task: { description: *task, allOf: [{ $ref: "#/components/schemas/Task" }] }
        features: { description: *features, allOf: [{ $ref: "#/components/schemas/Names" }] }
        ignore: { description: *ignore, allOf: [{ $ref: "#/components/schemas/Names" }] }
        text: { description: *text, allOf: [{ $ref: "#/components/schemas/Names" }] }
        group: { description: *group, type: string }
        order_by: { description: *orderBy, type: string }
        split: { description: *split, type: string }
        loss: { description: *loss, type: string }
        weight: { description: *weight, type: string }
        positive: { description: *positive, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        threshold: { description: *trainThreshold, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        metric: { description: *metric, type: string }
        scale: { description: *scale, type: boolean }
        validation: { description: *validation, type: number, format: double }
        seed: { description: *seed, type: integer, format: int64 }
        preset: { description: *preset, allOf: [{ $ref: "#/components/schemas/Preset" }] }
        params: { description: *params, allOf: [{ $ref: "#/components/schemas/Params" }] }
        promote: { description: *promote, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        min_score: { description: *minScore, type: number, format: double }
        from: { description: *from, type: string }
        time: { description: *time, type: string }
        lags: { description: *lags, type: integer }
        horizon: { description: *horizon, type: integer }
        season: { description: *season, type: integer }
        series: { description: *series, type: string }
        gaps: { description: *gaps, type: string }
        aggregate: { description: *aggregate, type: string }
        frequency: { description: *resample, type: string }
        dry_run: { description: *dryRun, type: boolean }
        wait: { description: *wait, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
    TrainRequest:
      allOf: [{ $ref: "#/components/schemas/TrainOptions" }, { $ref: "#/components/schemas/TableInput" }]
    PredictOptions:
      type: object
      properties:
        model: { description: *modelRef, type: string }
        strict: { description: *strict, type: boolean }
        scores: { description: *scores, type: boolean }
        drift: { description: *drift, type: boolean }
        positive: { description: *positive, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        threshold: { description: *threshold, type: number, format: double }
        level: { description: *intervalLevel, type: number, format: double }
        explain: { description: *explain, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        keep: { description: *keep, allOf: [{ $ref: "#/components/schemas/Names" }] }
        on_error: { description: *onError, type: string }
    PredictRequest:
      allOf: [{ $ref: "#/components/schemas/PredictOptions" }, { $ref: "#/components/schemas/TableInput" }]
    ForecastOptions:
      type: object
      properties:
        model: { description: *modelRef, type: string }
        horizon: { description: *steps, type: integer }
        level: { description: *level, type: number, format: double }
        series: { description: *chosenSeries, allOf: [{ $ref: "#/components/schemas/Names" }] }
    ForecastRequest:
      allOf: [{ $ref: "#/components/schemas/ForecastOptions" }, { $ref: "#/components/schemas/TableInput" }]
    EvaluateOptions:
      type: object
      properties:
        model: { description: *modelRef, type: string }
        positive: { description: *positive, allOf: [{ $ref: "#/components/schemas/Scalar" }] }
        threshold: { description: *threshold, type: number, format: double }
        weight: { description: *weight, type: string }
    EvaluateRequest:
      allOf: [{ $ref: "#/components/schemas/EvaluateOptions" }, { $ref: "#/components/schemas/TableInput" }]
    DatasetOptions:
      type: object
      properties:
        dry_run: { description: &describeOnly "Describe how the table was read, without storing it.", type: boolean }
    DatasetRequest:
      allOf: [{ $ref: "#/components/schemas/DatasetOptions" }, { $ref: "#/components/schemas/TableInput" }]
    FeedbackOptions:
      type: object
      properties:
        model: { description: &feedbackModel Required. The model's name., type: string }
    FeedbackRequest:
      allOf: [{ $ref: "#/components/schemas/FeedbackOptions" }, { $ref: "#/components/schemas/TableInput" }]
    FeedbackDatasetRequest:
      type: object
      properties:
        window: { description: &labelWindow "Only the rows that were labeled within this duration, such as `24h`.", type: string }
    AliasRequest:
      type: object
      required: [version]
      properties:
        version: { type: integer, minimum: 1 }

    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string, description: "The cause and the fix, with the option, row or column." }
        job: { $ref: "#/components/schemas/Job" }

    JobState: { type: string, enum: [queued, running, succeeded, failed, cancelled] }
    StopReason: { type: string, enum: [converged, stalled, max_epochs] }
    Job:
      type: object
      required: [id, state, model, version, promoted, algorithm, task, progress, epochs, warnings, timings, error, created_at]
      properties:
        id: { type: string }
        state: { $ref: "#/components/schemas/JobState" }
        model: { type: string }
        version: { type: integer, nullable: true, description: The version that the job added. }
        promoted: { type: boolean, description: Whether the job moved the alias `live`. }
        not_promoted_reason: { type: string }
        changes:
          type: array
          description: How the job's version differs from the one that was live.
          items: { $ref: "#/components/schemas/Change" }
        algorithm: { type: string }
        task: { $ref: "#/components/schemas/Task" }
        params: { $ref: "#/components/schemas/Params" }
        progress: { $ref: "#/components/schemas/Progress" }
        epochs: { type: integer, description: "The epochs so far and, on success, those of the run that was kept." }
        stop_reason: { $ref: "#/components/schemas/StopReason" }
        warnings: { $ref: "#/components/schemas/Warnings" }
        metrics: { $ref: "#/components/schemas/Scorecard" }
        split: { $ref: "#/components/schemas/Split" }
        timings: { $ref: "#/components/schemas/Timings" }
        error: { type: string, nullable: true, description: Why the job failed. }
        dataset: { type: string, description: "The id of the job's table. An upload is kept for `--keep-uploads`." }
        recoveries: { type: integer, description: How often the job was started again after its worker was lost. }
        restarts: { type: integer, description: How often a server shutdown interrupted its training and requeued it. }
        created_at: { type: string, format: date-time }
        started_at: { type: string, format: date-time }
        finished_at: { type: string, format: date-time }
    Progress:
      type: object
      required: [phase, fraction]
      properties:
        phase: { type: string }
        fraction: { type: number, format: double, minimum: 0, maximum: 1 }
    Change:
      description: Keys without the scope `train` see only `kind`, `column` and `blocked`.
      type: object
      required: [kind, blocked]
      properties:
        kind:
          type: string
          enum:
            [task, target, classes, column_added, column_removed, column_type, column_order, unit, date_order, decimal, missing,
             categories, frequency, last_time, series, rows, target_distribution, feature_distribution, score, live_score]
        column: { type: string, nullable: true }
        live: { description: The value for the live version., nullable: true, x-go-type-skip-optional-pointer: true }
        candidate: { description: The value for the job's version., nullable: true, x-go-type-skip-optional-pointer: true }
        blocked: { type: boolean, description: "Whether it kept the version from going live or, with `promote=false`, would have." }
        reason: { type: string }
    Timings:
      type: object
      properties:
        queued_seconds: { type: number, format: double, nullable: true }
        fit_seconds: { type: number, format: double, nullable: true, description: "From the parsed table to the finished model, encoding and tuning included." }
    JobOptions:
      description: Options of `/train`, as in `TrainOptions`.
      type: object
      additionalProperties: true

    JobList:
      type: object
      required: [jobs]
      properties:
        jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
        next_cursor: &nextCursor { type: string, description: Absent from the last page. }
    TrainReply:
      oneOf: [{ $ref: "#/components/schemas/Job" }, { $ref: "#/components/schemas/Plan" }]
    Plan:
      description: What a training request would do.
      type: object
      required: [dry_run, task, algorithm, target, rows, columns, warnings]
      properties:
        dry_run: { type: boolean }
        task: { $ref: "#/components/schemas/Task" }
        algorithm: { type: string }
        target: { $ref: "#/components/schemas/Target" }
        rows: { type: integer, description: The rows that have a target. }
        columns: { type: array, items: { $ref: "#/components/schemas/Column" } }
        features: { type: array, items: { $ref: "#/components/schemas/Feature" } }
        left_out: { type: array, items: { $ref: "#/components/schemas/LeftOut" } }
        classes: { type: array, items: { $ref: "#/components/schemas/Label" } }
        inputs: { type: integer, description: The width of an encoded row. }
        frequency: { type: string, description: &frequency "The step between a forecast's values, such as `1 month`." }
        validation: { type: number, format: double, description: The fraction of the rows held out for validation. }
        split: { $ref: "#/components/schemas/Split" }
        memory_bytes: { type: integer, format: int64, description: An estimate of what training needs beyond the table. }
        warnings: { $ref: "#/components/schemas/Warnings" }
    Target:
      description: The column to predict, or a list if there are several.
      x-go-type: any
      oneOf: [{ type: string }, { type: array, items: { type: string } }]
    LeftOut:
      type: object
      required: [name, reason]
      properties:
        name: { type: string }
        reason: { type: string }
    Epoch:
      description: A pass over the rows, a k-means iteration or a tuning step. Epochs count from 1 across phases.
      type: object
      required: [epoch, phase, loss, validation_loss, max_weight_change]
      properties:
        epoch: { type: integer }
        phase: { type: string }
        loss: &figure { type: number, format: double, nullable: true }
        validation_loss: *figure
        max_weight_change: *figure
    EpochList:
      type: object
      required: [epochs]
      properties:
        epochs: { type: array, items: { $ref: "#/components/schemas/Epoch" } }
        next_after: { type: integer, description: "If the page is full, the `after` that gives the next." }
    Trace:
      type: object
      required: [columns, rows, truncated]
      properties:
        columns: { type: array, items: { type: string } }
        rows: { $ref: "#/components/schemas/Matrix" }
        truncated: { type: boolean, description: Whether training went on past `--max-trace-cells`. }
        initial_weights:
          description: A row for each unit of the first layer, with its weights and then its bias, before the first update.
          allOf: [{ $ref: "#/components/schemas/Matrix" }]
        inputs:
          description: The definitions of `x1`, `x2` and so on.
          type: array
          items: { $ref: "#/components/schemas/TraceInput" }
        classes:
          description: Of two classes, the first has the target −1 and the second +1. With more, each has an output.
          type: array
          items: { $ref: "#/components/schemas/Label" }

    TraceInput:
      description: An encoded input, which is (value − `center`) / `scale`.
      type: object
      required: [name, center, scale]
      properties:
        name: { type: string }
        center: { type: number, format: double }
        scale: { type: number, format: double }
    AlgorithmList:
      type: object
      required: [algorithms]
      properties:
        algorithms: { type: array, items: { $ref: "#/components/schemas/Algorithm" } }
    Algorithm:
      type: object
      required: [name, summary, tasks, continues, settings]
      properties:
        name: { type: string }
        summary: { type: string }
        tasks: { type: array, items: { $ref: "#/components/schemas/Task" } }
        continues: { type: boolean, description: Whether the option `from` may name such a model. }
        settings: { type: array, items: { $ref: "#/components/schemas/Setting" } }
    Setting:
      type: object
      required: [name, type, description]
      properties:
        name: { type: string }
        type: { type: string, enum: [boolean, choice, integer, number, integers, numbers, matrix] }
        choices: { type: array, items: { type: string } }
        minimum: { type: number, format: double }
        exclusive_minimum: { type: boolean }
        default: { nullable: true, description: Null where training chooses the value. }
        description: { type: string }

    Figures:
      description: Those up to `auc` for classification, the next three for regression and forecasts, and the rest for forecasts. An undefined metric is null.
      type: object
      properties:
        accuracy: *figure
        balanced_accuracy: *figure
        precision: *figure
        recall: *figure
        average_precision: *figure
        f1: *figure
        log_loss: *figure
        auc: *figure
        rmse: *figure
        mae: *figure
        r2: *figure
        mase: *figure
        coverage: { type: number, format: double, description: The fraction of values inside their 90% interval. }
        origins: { type: integer, description: The number of forecast origins. }
    Metrics:
      nullable: true
      allOf:
        - $ref: "#/components/schemas/Figures"
        - type: object
          properties:
            rows: { type: integer }
            sampled: { type: boolean, description: Whether the rows are a sample of a larger table. }
            baseline: { description: The metrics of a naive predictor., nullable: true, allOf: [{ $ref: "#/components/schemas/Figures" }] }
            per_class: { type: array, items: { $ref: "#/components/schemas/ClassMetrics" } }
            thresholds: { type: array, items: { $ref: "#/components/schemas/ThresholdMetrics" } }
            confusion:
              description: A row for each true class and a column for each predicted one, in the order of `classes`.
              type: array
              items: { type: array, items: { type: integer } }
            targets:
              description: The metrics of each of several targets. The other metrics are means over them.
              type: object
              additionalProperties: { $ref: "#/components/schemas/Metrics" }
    ClassMetrics:
      description: One class against the rest.
      type: object
      required: [class, rows, precision, recall, f1]
      properties:
        class: { $ref: "#/components/schemas/Label" }
        rows: { type: integer }
        precision: { type: number, format: double }
        recall: { type: number, format: double }
        f1: { type: number, format: double }
        auc: *figure
        average_precision: *figure
    ThresholdMetrics:
      description: The positive class, if it is predicted from this probability upward.
      type: object
      required: [threshold, precision, recall, flagged]
      properties:
        threshold: { type: number, format: double }
        precision: { type: number, format: double }
        recall: { type: number, format: double }
        flagged: { type: number, format: double, description: The fraction of the rows that are predicted positive. }
    Scorecard:
      description: Validation scores come from rows that neither fitting nor tuning saw, and are null if there were none.
      type: object
      properties:
        train: { $ref: "#/components/schemas/Metrics" }
        validation: { $ref: "#/components/schemas/Metrics" }
        validation_known_groups: { $ref: "#/components/schemas/Metrics" }
    Split:
      description: How the validation rows were chosen. Under an automatic `group` split, `validation` scores new entities and `validation_known_groups` known ones.
      type: object
      required: [method]
      properties:
        method: { type: string, description: "`random`, `group` or `time`." }
        column: { type: string, description: The column of groups or times. }
        group: { type: string, description: "The option `group`, if a `time` split has it too." }
        automatic: { type: boolean, description: Whether the column was detected and not named. }
    Evaluation:
      type: object
      required: [model, version, metrics]
      properties:
        model: { type: string }
        version: { type: integer }
        positive: { $ref: "#/components/schemas/Label" }
        threshold: { type: number, format: double }
        metrics: { $ref: "#/components/schemas/Metrics" }
        warnings: { $ref: "#/components/schemas/Warnings" }
    ModelSettings:
      type: object
      description: A setting that is absent is off. In a patch, null removes a member.
      properties:
        log:
          type: object
          nullable: true
          properties:
            id_column: { description: "The input column that identifies a row. Default: `id`.", type: string, nullable: true }
            sample: { description: "The fraction of the ids that are logged. Default: 1.", type: number, format: double, nullable: true }
            retention: { description: "How long predictions and labels are kept, such as `720h`. Without it they never expire.", type: string, nullable: true }
        shadow:
          type: object
          nullable: true
          properties:
            version: { description: "A version that also scores the rows sent to `live`, off the request path.", type: integer }
        canary:
          type: object
          nullable: true
          properties:
            version: { description: A version that serves some of the requests to `live`., type: integer }
            fraction: { description: "The fraction of those requests, chosen by the first row's id if it has one.", type: number, format: double }
        learn:
          type: object
          nullable: true
          properties:
            interval: { description: "How often new labels are learned from. Default: `1m`.", type: string, nullable: true }
            forgetting: { description: Each job's `params.forgetting`., type: number, format: double, nullable: true }
        keep_versions: { description: "Delete all but this many of the newest versions, unless an alias or a setting names them.", type: integer, nullable: true }
    FeedbackReceipt:
      type: object
      required: [model, rows, matched, unmatched, scored, skipped, warnings]
      properties:
        model: { type: string }
        rows: { description: The sum of the other counts., type: integer }
        matched: { description: Rows with a logged prediction., type: integer }
        unmatched: { description: "Rows without one yet. They are stored, and matched when it arrives.", type: integer }
        scored: { description: Rows without one that were predicted from their features., type: integer }
        skipped: { description: "Rows without a target value, or with neither an id nor features.", type: integer }
        warnings: { $ref: "#/components/schemas/Warnings" }
    Performance:
      type: object
      required: [model, window, versions, days]
      properties:
        model: { type: string }
        window: { type: string }
        versions:
          description: The versions that have labeled rows, newest first.
          type: array
          items: { $ref: "#/components/schemas/VersionPerformance" }
        days:
          type: array
          items: { $ref: "#/components/schemas/DayPerformance" }
    DayPerformance:
      type: object
      required: [day, versions]
      properties:
        day: { description: "The day of the predictions, in UTC, such as `2026-03-01`.", type: string }
        versions:
          type: array
          items: { $ref: "#/components/schemas/VersionPerformance" }
    VersionPerformance:
      type: object
      required: [version, role, metrics]
      properties:
        version: { type: integer }
        role: { description: "The version's role now: `live`, `canary`, `shadow` or `inactive`.", type: string }
        metrics: { $ref: "#/components/schemas/Metrics" }
        validation: { $ref: "#/components/schemas/Metrics" }
        comparison: { $ref: "#/components/schemas/LiveComparison" }
    LiveComparison:
      type: object
      description: A shadow or a canary, and the live version, on the rows that both have predicted.
      required: [metrics, live_version, live_metrics]
      properties:
        metrics: { $ref: "#/components/schemas/Metrics" }
        live_version: { type: integer }
        live_metrics: { $ref: "#/components/schemas/Metrics" }
    Prediction:
      type: object
      required: [model, version, predictions]
      properties:
        model: { type: string }
        version: { type: integer }
        predictions:
          description: For each row a label, a number, or a list of numbers in the order of `targets`. A row in `errors` has null, here and in the other lists.
          type: array
          items: { nullable: true }
          x-go-type: "[]any"
        targets: { type: array, items: { type: string }, description: Present if there are several. }
        classes: { type: array, items: { $ref: "#/components/schemas/Label" } }
        probabilities: { $ref: "#/components/schemas/RowVectors" }
        scores: { $ref: "#/components/schemas/RowVectors" }
        lower: &bounds { description: "With `level`, in the shape of `predictions`.", type: array, items: { nullable: true }, x-go-type: "[]any", x-go-type-skip-optional-pointer: true }
        upper: *bounds
        explanations:
          description: With `explain`, one for each row or, with several targets, a list for each row.
          type: array
          items:
            nullable: true
            x-go-type: RowExplanations
            oneOf:
              - $ref: "#/components/schemas/Explanation"
              - { type: array, items: { $ref: "#/components/schemas/Explanation" } }
          x-go-type: "[]RowExplanations"
          x-go-type-skip-optional-pointer: true
        kept:
          description: For each column in `keep`, its cells.
          type: object
          additionalProperties: { type: array, items: { nullable: true }, x-go-type: "[]any" }
        errors:
          description: With `on_error=null`, the rows without a prediction.
          type: array
          items: { $ref: "#/components/schemas/RowError" }
        warnings: { $ref: "#/components/schemas/Warnings" }
    Explanation:
      description: "`base` plus all contributions is the prediction, or the probability of `class`."
      type: object
      required: [base, contributions]
      properties:
        base: { type: number, format: double }
        class: { $ref: "#/components/schemas/Label" }
        contributions: { description: Largest magnitude first., type: array, items: { $ref: "#/components/schemas/Contribution" } }
    Contribution:
      type: object
      required: [feature, value, contribution]
      properties:
        feature: { type: string }
        value: { nullable: true, x-go-type: any, x-go-type-skip-optional-pointer: true }
        contribution: { type: number, format: double }
    RowVectors:
      type: array
      items: { type: array, nullable: true, items: { type: number, format: double } }
      x-go-type: Matrix
    RowError:
      type: object
      required: [row, message]
      properties:
        row: { type: integer, description: "The index in `predictions`, from 0." }
        message: { type: string }
    Times:
      description: ISO 8601 text, or numbers. Without a time column they count rows from 1.
      type: array
      items: { x-go-type: any, oneOf: [{ type: string }, { type: number, format: double }] }
    ForecastPath:
      type: object
      properties:
        keys: { description: "The series' label in each key column, if there are several.", type: object, additionalProperties: { type: string } }
        times: { $ref: "#/components/schemas/Times" }
        predictions: { $ref: "#/components/schemas/Vector" }
        lower: { $ref: "#/components/schemas/Vector" }
        upper: { $ref: "#/components/schemas/Vector" }
    Forecast:
      description: One series' times, predictions and interval or, for stacked series, `series` with those of each.
      allOf:
        - $ref: "#/components/schemas/ForecastPath"
        - type: object
          required: [model, version, level]
          properties:
            model: { type: string }
            version: { type: integer }
            level: { type: number, format: double }
            series: { type: object, additionalProperties: { $ref: "#/components/schemas/ForecastPath" } }
            warnings: { $ref: "#/components/schemas/Warnings" }

    Aliases:
      description: The version that each alias points at.
      type: object
      additionalProperties: { type: integer }
    Alias:
      type: object
      required: [model, alias, version]
      properties:
        model: { type: string }
        alias: { type: string }
        version: { type: integer }
    ModelSummary:
      type: object
      required: [name, version, aliases, algorithm, task, created_at]
      properties:
        name: { type: string }
        version: { type: integer }
        aliases: { $ref: "#/components/schemas/Aliases" }
        algorithm: { type: string }
        task: { $ref: "#/components/schemas/Task" }
        metrics: { $ref: "#/components/schemas/Scorecard" }
        created_at: { type: string, format: date-time }
    ModelList:
      type: object
      required: [models]
      properties:
        models:
          description: Each model at its live version, or else its newest.
          type: array
          items: { $ref: "#/components/schemas/ModelSummary" }
        next_cursor: *nextCursor
    Model:
      allOf:
        - $ref: "#/components/schemas/ModelSummary"
        - type: object
          required: [versions, job, target, features, params]
          properties:
            versions: { type: array, items: { type: integer } }
            job: { type: string, description: The id of the job that trained this version. }
            target: { $ref: "#/components/schemas/Target" }
            features: { type: array, items: { $ref: "#/components/schemas/Feature" } }
            classes: { type: array, items: { $ref: "#/components/schemas/Label" } }
            input_columns:
              description: The layout of a row without names, if it has columns that an earlier version used and this one does not.
              type: array
              items:
                type: object
                required: [name]
                properties:
                  name: { type: string }
                  dropped: { type: boolean, description: "Whether the column was left out of the table or by an option, so that using it again counts as a new column." }
            rows: { type: integer, description: The rows that it was fitted on. }
            params: { $ref: "#/components/schemas/Params" }
            seed: { type: integer, format: int64 }
            preset: { type: string }
            left_out: { type: array, items: { $ref: "#/components/schemas/LeftOut" } }
            loss: { type: string }
            weight: { type: string }
            metric: { type: string }
            positive: { $ref: "#/components/schemas/Label" }
            threshold: { type: number, format: double }
            split: { $ref: "#/components/schemas/Split" }
            importance: { type: array, items: { $ref: "#/components/schemas/Importance" } }
            pairs:
              description: For a regression's first 8 targets, up to 200 of the validation rows or, without them, of the training rows. Only for the scope `train`.
              type: array
              items: { $ref: "#/components/schemas/Pairs" }
            contenders: { type: array, items: { $ref: "#/components/schemas/Contender" } }
            forecast: { $ref: "#/components/schemas/ForecastSummary" }
            epochs: { type: integer }
            stop_reason: { $ref: "#/components/schemas/StopReason" }
            warnings: { $ref: "#/components/schemas/Warnings" }
    ForecastSummary:
      type: object
      required: [frequency, horizon, min_history, series_count, history]
      properties:
        time: { type: string, description: "The time column, if there is one." }
        series: { type: string, description: "The columns that identify stacked series, if there are any." }
        covariates: { description: The columns whose future values a request must supply., type: array, items: { type: string } }
        gaps: { type: string, description: "The option `gaps`, as given or inferred." }
        aggregate: { type: string, description: "The option `aggregate`, if it applies." }
        frequency: { type: string, description: *frequency }
        horizon: { type: integer, description: The steps that the model was tuned for. }
        min_history: { type: integer, description: The steps of history that suffice in a request. }
        series_count: { type: integer }
        history:
          description: The latest values of the first 20 series, up to 400 of each and 2,000 in all. It is empty without the scope `train`.
          type: array
          items: { $ref: "#/components/schemas/RecentValues" }
    RecentValues:
      type: object
      required: [times, values]
      properties:
        series: { type: string }
        times: { $ref: "#/components/schemas/Times" }
        values: { type: array, description: A gap is null., items: *figure }
    Feature:
      description: A column that a model reads. Times are in Unix seconds. Without the scope `train`, the numbers are rounded and there are no categories.
      type: object
      required: [name, type]
      properties:
        name: { type: string }
        type: { $ref: "#/components/schemas/ColumnType" }
        encoding: { type: string, description: "`scaled`, `calendar`, `bipolar`, `one_hot`, `target` or `text`." }
        categories: { type: array, items: { type: string } }
        min: &number { type: number, format: double }
        mean: *number
        max: *number
    Importance:
      type: object
      required: [name, importance]
      properties:
        name: { type: string }
        importance: { type: number, format: double, description: "The rise in squared error when the feature is permuted, as a fraction of the baseline's error." }
        shared: { type: boolean, description: Whether it was permuted together with other weak features. }
    Pairs:
      description: A target's true and predicted values for the same rows.
      type: object
      required: [target, actual, predicted]
      properties:
        target: { type: string }
        actual: { $ref: "#/components/schemas/Vector" }
        predicted: { $ref: "#/components/schemas/Vector" }
    Contender:
      description: An algorithm's result under `algorithm=auto`.
      type: object
      required: [algorithm]
      properties:
        algorithm: { type: string }
        loss: *figure
        error: { type: string }
    Drift:
      description: >-
        Each value is a population stability index, minus its sampling noise: under 0.1
        is stable, and over 0.25 is drift. All are null, and `reason` says why, if there are too
        few rows.
      type: object
      required: [model, version, rows, window_seconds, input_psi, output_psi, features]
      properties:
        model: { type: string }
        version: { type: integer }
        rows: { description: The recent rows that are compared., type: integer }
        window_seconds: { description: The age at which a row leaves the window., type: number, format: double }
        input_psi: { description: The PSI of the most drifted feature other than a time., type: number, format: double, nullable: true }
        output_psi: { description: The PSI of the predicted class or of the most drifted target., type: number, format: double, nullable: true }
        reason: { type: string }
        features: { type: array, items: { $ref: "#/components/schemas/FeatureDrift" } }
    FeatureDrift:
      description: The counts are of every cell since this replica loaded the version.
      type: object
      required: [name, psi, missing, unseen, out_of_range]
      properties:
        name: { type: string }
        psi: { type: number, format: double, nullable: true }
        missing: { description: Cells that were imputed., type: integer, format: int64 }
        unseen: { description: Categories that training did not have., type: integer, format: int64 }
        out_of_range: { description: Numbers far outside the training range., type: integer, format: int64 }
    Weights:
      description: >-
        `weights` has a row for each unit, and `bias` an entry. The units are an ADALINE's or an
        RBF network's outputs, or a MADALINE's first hidden layer. An encoded input is
        (value − `input_center`) / `input_scale`.
      type: object
      required: [model, version]
      properties:
        model: { type: string }
        version: { type: integer }
        input_names: { type: array, items: { type: string } }
        input_center: &vector { $ref: "#/components/schemas/Vector" }
        input_scale: *vector
        encodings: { type: object, additionalProperties: true, description: "The parameters of each `calendar`, `target` and `text` encoding, by column." }
        non_negative: { type: array, items: { type: boolean }, description: "For each target, whether a negative output is raised to 0." }
        weights: &matrix { $ref: "#/components/schemas/Matrix" }
        bias: *vector
        classes: { type: array, items: { $ref: "#/components/schemas/Label" } }
        calibration: { type: object, additionalProperties: true, description: How outputs become probabilities. }
        coefficients: { description: ADALINE. The weights in the table's own units., allOf: [*matrix] }
        intercept: { description: ADALINE. The bias in the table's own units., allOf: [*vector] }
        layers: { description: MADALINE. The layers above the first., type: array, items: { $ref: "#/components/schemas/Layer" } }
        rule: { description: MADALINE. The rule that trained it., type: string }
        hidden:
          description: MADALINE. The hidden units for each output under Rule I, or in each layer under Rule II.
          x-go-type: any
          oneOf: [{ type: integer }, { type: array, items: { type: integer } }]
        logic: { description: MADALINE Rule I. How the units' votes combine., type: string }
        quorum: { description: MADALINE Rule I. How many units must fire., type: integer }
        adaptive:
          description: RBF. The adaptive network, as docs/models.md describes it. If `centers` is present too, the outputs of the two networks add up.
          type: object
          additionalProperties: true
        centers: { description: RBF. A row for each center., allOf: [*matrix] }
        basis: { description: RBF. The function of distance., type: string }
        spread: { description: RBF. Null if the basis has none., type: number, format: double, nullable: true }
        exponent: { description: RBF. The power of a generalized basis., type: number, format: double }
        relevance: { description: RBF. The scale of each input in the distance., allOf: [*vector] }
        compression:
          description: RBF. In the distance, an input x with a knee above 0 is knee · asinh((x − median) / knee).
          type: object
          properties:
            medians: *vector
            knees: *vector
        mixing: { description: "RBF. The matrix that multiplies the inputs in the distance, after `relevance`.", allOf: [*matrix] }
        linear_weights: { description: RBF. The weights of the linear tail., allOf: [*matrix] }
        members:
          description: Forecast. Each member of the ensemble, with entries like these. Those of the member with the largest weight are repeated here.
          type: array
          items: { type: object, additionalProperties: true }
        groups:
          description: Forecast of stacked series. The `series` that have an ensemble of their own, and its `members`.
          type: array
          items: { type: object, additionalProperties: true }
        share: { description: Forecast. The member's weight in the ensemble., type: number, format: double }
        direct_share: { description: Forecast of stacked series. The direct network's weight against the members' mean., type: number, format: double }
        effects: { description: Forecast with covariates or special dates. The form of their effects., type: object, additionalProperties: true }
        params: { description: Forecast. The member's settings., allOf: [{ $ref: "#/components/schemas/Params" }] }
        filter: { description: Forecast. How values become the residuals that the network learns., type: object, additionalProperties: true }
        state: { description: Forecast of one series. The filter's state after the last value., type: object, additionalProperties: true }
    Layer:
      type: object
      required: [weights, bias]
      properties:
        weights: *matrix
        bias: *vector

    Dataset:
      type: object
      required: [id, rows, created_at]
      properties:
        id: { type: string }
        rows: { type: integer }
        bytes: { type: integer, format: int64, description: The memory that the table takes once loaded. }
        columns: { type: array, items: { $ref: "#/components/schemas/Column" } }
        warnings: { $ref: "#/components/schemas/Warnings" }
        created_at: { type: string, format: date-time }
    TableSummary:
      description: How a table was read.
      type: object
      required: [rows, columns, warnings]
      properties:
        rows: { type: integer }
        columns: { type: array, items: { $ref: "#/components/schemas/Column" } }
        warnings: { $ref: "#/components/schemas/Warnings" }
    DatasetList:
      type: object
      required: [datasets]
      properties:
        datasets: { type: array, items: { $ref: "#/components/schemas/Dataset" } }
        next_cursor: *nextCursor
    ColumnType: { type: string, enum: [number, boolean, time, text, unreadable] }
    Column:
      description: How a column was read.
      type: object
      required: [name, type, missing, summary]
      properties:
        name: { type: string }
        type: { $ref: "#/components/schemas/ColumnType" }
        missing: { type: integer, description: The cells without a value. }
        summary: { $ref: "#/components/schemas/ColumnSummary" }
        problem: { type: string, description: Why the column is unreadable. }
    ColumnSummary:
      description: Only the members that apply to the column's type.
      type: object
      properties:
        min: *number
        max: *number
        mean: *number
        decimal: { type: string }
        unit: { type: string }
        earliest: { type: string }
        latest: { type: string }
        date_order: { type: string }
        distinct: { type: integer }
        common: { type: array, items: { $ref: "#/components/schemas/LabelCount" } }
    LabelCount:
      type: object
      required: [value, count]
      properties:
        value: { type: string }
        count: { type: integer }

    Datatype: { type: string, enum: [BOOL, UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64, FP16, BF16, FP32, FP64, BYTES] }
    TensorMetadata:
      type: object
      required: [name, datatype, shape]
      properties:
        name: { type: string }
        datatype: { $ref: "#/components/schemas/Datatype" }
        shape: { type: array, items: { type: integer, format: int64 }, description: "In a model's metadata, -1 is any number of rows." }
    Tensor:
      allOf:
        - $ref: "#/components/schemas/TensorMetadata"
        - type: object
          properties:
            data:
              description: The values, row by row. An input may have a list for each row, and null or NaN for a missing value.
              type: array
              items: { nullable: true }
            parameters:
              type: object
              properties:
                binary_data_size: { type: integer, format: int64, description: "Instead of `data`, how many of the bytes after the JSON are this tensor's." }
    InferenceRequest:
      description: Unknown members and parameters are ignored.
      type: object
      required: [inputs]
      properties:
        id: { type: string, description: Returned in the response. }
        parameters:
          type: object
          properties:
            strict: { description: *strict, type: boolean }
            drift: { description: *drift, type: boolean }
            threshold: { description: *threshold, type: number, format: double }
            level: { description: *intervalLevel, type: number, format: double }
            binary_data_output: { type: boolean, description: Whether outputs are binary unless they say otherwise. }
        inputs:
          description: >-
            A tensor for each feature, by name, of shape [N] or [N,1]; or one tensor of shape [N,F]
            and of any name, such as `input`, with the features in the model's order.
          type: array
          items: { $ref: "#/components/schemas/Tensor" }
        outputs:
          description: The outputs to return; by default, all.
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: { type: string, enum: [predictions, probabilities, lower, upper] }
              parameters: { type: object, properties: { binary_data: { type: boolean } } }
    InferenceReply:
      type: object
      required: [model_name, model_version, id, outputs]
      properties:
        model_name: { type: string }
        model_version: { type: string }
        id: { type: string }
        parameters:
          type: object
          properties:
            warnings: { type: string, description: "The warnings that `/predict` would give, as a JSON list." }
        outputs: { type: array, items: { $ref: "#/components/schemas/Tensor" } }
    ModelMetadata:
      type: object
      required: [name, platform, inputs, outputs]
      properties:
        name: { type: string }
        versions: { type: array, items: { type: string }, description: Absent while the database is down. }
        platform: { type: string }
        inputs: { type: array, items: { $ref: "#/components/schemas/TensorMetadata" } }
        outputs: { type: array, items: { $ref: "#/components/schemas/TensorMetadata" } }
        parameters:
          type: object
          properties:
            classes: { type: string, description: "The columns of `probabilities`, as a JSON list." }
            targets: { type: string, description: "The columns of a regression's `predictions`, as a JSON list." }

    Access:
      type: object
      required: [keys_required, scopes]
      properties:
        keys_required: { type: boolean }
        scopes:
          description: What the caller may do. An admin has every scope, and so has anyone if the server has no keys.
          type: array
          items: { type: string, enum: [predict, train, monitor, feedback, admin] }
    Health:
      type: object
      required: [status, database, version]
      properties:
        status: { type: string }
        database: { type: string, enum: [up, down] }
        version: { type: string }

paths:
  /train:
    post:
      operationId: train
      tags: [training]
      summary: Train a new version of a model
      description: |
        Scope `train`. The request is validated before the job is queued. A job that fails or
        is canceled within `wait` gives a 422, whose problem has the member `job`.
      parameters:
        - $ref: "#/components/parameters/modelName"
        - $ref: "#/components/parameters/targetColumns"
        - $ref: "#/components/parameters/algorithmName"
        - $ref: "#/components/parameters/taskName"
        - $ref: "#/components/parameters/features"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/textColumns"
        - $ref: "#/components/parameters/groupColumn"
        - $ref: "#/components/parameters/orderBy"
        - $ref: "#/components/parameters/splitMode"
        - $ref: "#/components/parameters/loss"
        - $ref: "#/components/parameters/weight"
        - $ref: "#/components/parameters/positive"
        - $ref: "#/components/parameters/trainThreshold"
        - $ref: "#/components/parameters/metric"
        - $ref: "#/components/parameters/scale"
        - $ref: "#/components/parameters/validation"
        - $ref: "#/components/parameters/seed"
        - $ref: "#/components/parameters/preset"
        - $ref: "#/components/parameters/settings"
        - $ref: "#/components/parameters/promote"
        - $ref: "#/components/parameters/minScore"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/lags"
        - $ref: "#/components/parameters/horizon"
        - $ref: "#/components/parameters/season"
        - $ref: "#/components/parameters/series"
        - $ref: "#/components/parameters/gaps"
        - $ref: "#/components/parameters/aggregate"
        - $ref: "#/components/parameters/resample"
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/datasetId"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/dateOrder"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/categorical"
        - $ref: "#/components/parameters/keepCase"
        - name: Idempotency-Key
          in: header
          description: A repeat with the same options and table returns the first job. A different request is a 422.
          schema: { type: string, maxLength: 255 }
      requestBody:
        description: &tableBody The table, unless the option `dataset` names a stored one.
        content:
          application/octet-stream: &file
            schema: { type: string, format: binary }
          text/csv: *file
          application/json:
            schema: { $ref: "#/components/schemas/TrainRequest" }
          multipart/form-data: &form
            schema: { $ref: "#/components/schemas/TableForm" }
      responses:
        "200":
          description: The job, which has succeeded; or, with `dry_run`, the plan.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TrainReply" }
        "202":
          description: The job, which has not finished.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /algorithms:
    get:
      operationId: listAlgorithms
      tags: [training]
      summary: List the algorithms and their settings
      description: Any scope.
      responses:
        "200":
          description: The algorithms.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AlgorithmList" }
        default: { $ref: "#/components/responses/Problem" }
  /jobs:
    get:
      operationId: listJobs
      tags: [training]
      summary: List jobs, newest first
      description: Scope `train` or `monitor`.
      parameters:
        - { name: model, in: query, description: Only this model's jobs., schema: { type: string } }
        - { name: state, in: query, description: Only jobs in this state., schema: { $ref: "#/components/schemas/JobState" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of jobs.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/JobList" }
        default: { $ref: "#/components/responses/Problem" }
  /jobs/{id}:
    get:
      operationId: getJob
      tags: [training]
      summary: Get a job, or wait for it
      description: Scope `train` or `monitor`.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/wait"
      responses:
        "200":
          description: The job, in any state.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteJob
      tags: [training]
      summary: Delete a finished job
      description: Scope `admin`. Also deletes its history, trace, upload and Idempotency-Key. An unfinished job, or one that a version refers to, is a 409.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "204":
          description: Deleted.
        default: { $ref: "#/components/responses/Problem" }
  /jobs/{id}/cancel:
    post:
      operationId: cancelJob
      tags: [training]
      summary: Cancel a job
      description: Scope `train`. A job that has finished stays as it is.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /jobs/{id}/epochs:
    get:
      operationId: listEpochs
      tags: [training]
      summary: Get a job's history, also while it runs
      description: Scope `train` or `monitor`.
      parameters:
        - $ref: "#/components/parameters/id"
        - { name: after, in: query, description: Only epochs after this one., schema: { type: integer, minimum: 0 } }
        - name: limit
          in: query
          description: The page size; 10,000 by default, and at most 100,000.
          schema: { type: integer, minimum: 0 }
      responses:
        "200":
          description: A page of epochs.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EpochList" }
        default: { $ref: "#/components/responses/Problem" }
  /jobs/{id}/options:
    get:
      operationId: getJobOptions
      tags: [training]
      summary: Get the options that a job was submitted with
      description: Scope `train`. `/train` with these options, a `model` and the job's `dataset` repeats the request.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The training options that were set. Those for reading the file have been applied to the dataset.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/JobOptions" }
        default: { $ref: "#/components/responses/Problem" }

  /jobs/{id}/trace:
    get:
      operationId: getTrace
      tags: [training]
      summary: Get a job's trace
      description: >-
        Scope `train`. A job has a trace if it succeeded with `params.trace=true`. With
        `Accept: text/csv` it comes as CSV, and `Radialine-Warnings` tells if it was truncated.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: A row for each pattern presented or, for an RBF network, the matrix G.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Trace" }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

  /predict:
    post:
      operationId: predict
      tags: [predicting]
      summary: Predict each row of a table
      description: |
        Scope `predict`. The option `dataset` also needs `train`. Columns bind by name, and extra ones are ignored. An absent column, a batch in
        which no row has values and a result that is not finite are each a 422.

        With `Accept: text/csv` the response has the kept columns, `prediction` (or one column for each of several
        targets), `probability_CLASS`, `lower`, `upper`, `score_N`, the explanation and `error`. Text that a spreadsheet would run as a
        formula gets a leading apostrophe.
      parameters:
        - $ref: "#/components/parameters/modelRef"
        - $ref: "#/components/parameters/strict"
        - $ref: "#/components/parameters/scores"
        - $ref: "#/components/parameters/positive"
        - $ref: "#/components/parameters/threshold"
        - $ref: "#/components/parameters/intervalLevel"
        - $ref: "#/components/parameters/explain"
        - $ref: "#/components/parameters/keep"
        - $ref: "#/components/parameters/onError"
        - $ref: "#/components/parameters/watchDrift"
        - $ref: "#/components/parameters/datasetId"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/dateOrder"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/categorical"
        - $ref: "#/components/parameters/keepCase"
      requestBody:
        description: *tableBody
        content:
          application/octet-stream: *file
          text/csv: *file
          application/json:
            schema: { $ref: "#/components/schemas/PredictRequest" }
          multipart/form-data: *form
      responses:
        "200":
          description: A prediction for each row, in order.
          headers:
            Radialine-Model: { description: "With CSV, the model's name.", schema: { type: string } }
            Radialine-Version: { description: "With CSV, the version that made the predictions.", schema: { type: integer } }
            Radialine-Warnings: { description: "With CSV, the warnings as a JSON list in ASCII.", schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Prediction" }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /forecast:
    post:
      operationId: forecast
      tags: [predicting]
      summary: Continue a series
      description: |
        Scope `predict`. Without a table, the forecast starts at the end of the training series. A
        table is the recent history to start from instead; the model is not changed. For a model with
        covariates, rows with an empty target supply their future values.

        With `Accept: text/csv` the response has the columns `time`, `prediction`, `lower` and `upper`,
        after `series`, or after each key column if there are several.
      parameters:
        - $ref: "#/components/parameters/modelRef"
        - $ref: "#/components/parameters/steps"
        - $ref: "#/components/parameters/level"
        - $ref: "#/components/parameters/chosenSeries"
        - $ref: "#/components/parameters/datasetId"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/dateOrder"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/categorical"
        - $ref: "#/components/parameters/keepCase"
      requestBody:
        description: *tableBody
        content:
          application/octet-stream: *file
          text/csv: *file
          application/json:
            schema: { $ref: "#/components/schemas/ForecastRequest" }
          multipart/form-data: *form
      responses:
        "200":
          description: The next steps of each series.
          headers:
            Radialine-Model: { description: "With CSV, the model's name.", schema: { type: string } }
            Radialine-Version: { description: "With CSV, the version that made the predictions.", schema: { type: integer } }
            Radialine-Warnings: { description: "With CSV, the warnings as a JSON list in ASCII.", schema: { type: string } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Forecast" }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /evaluate:
    post:
      operationId: evaluate
      tags: [predicting]
      summary: Score a model on a labeled table
      description: Scope `train`.
      parameters:
        - $ref: "#/components/parameters/modelRef"
        - $ref: "#/components/parameters/positive"
        - $ref: "#/components/parameters/threshold"
        - $ref: "#/components/parameters/weight"
        - $ref: "#/components/parameters/datasetId"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/dateOrder"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/categorical"
        - $ref: "#/components/parameters/keepCase"
      requestBody:
        description: *tableBody
        content:
          application/octet-stream: *file
          text/csv: *file
          application/json:
            schema: { $ref: "#/components/schemas/EvaluateRequest" }
          multipart/form-data: *form
      responses:
        "200":
          description: The metrics.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Evaluation" }
        default: { $ref: "#/components/responses/Problem" }

  /models:
    get:
      operationId: listModels
      tags: [models]
      summary: List models by name
      description: Any scope.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of models.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ModelList" }
        default: { $ref: "#/components/responses/Problem" }
  /models/{ref}:
    get:
      operationId: getModel
      tags: [models]
      summary: Describe a version of a model
      description: Any scope. A bare name with no live version gives the newest.
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteModel
      tags: [models]
      summary: Delete a model or a version
      description: Scope `admin`. A bare name deletes every version and cancels the model's jobs. A version that an alias points at is a 409.
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "204":
          description: Deleted.
        default: { $ref: "#/components/responses/Problem" }
  /models/{ref}/weights:
    get:
      operationId: getWeights
      tags: [models]
      summary: Get a network's weights
      description: Scope `train`.
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The weights, in the encoded space.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Weights" }
        default: { $ref: "#/components/responses/Problem" }
  /models/{ref}/drift:
    get:
      operationId: getDrift
      tags: [models]
      summary: Compare recent rows with those of training
      description: >-
        Scope `train` or `monitor`. It covers the rows that the responding replica has predicted
        with this version. A forecast model is a 422.
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The drift of each feature, and of the predictions.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Drift" }
        default: { $ref: "#/components/responses/Problem" }
  /models/{ref}/onnx:
    get:
      operationId: getONNX
      tags: [models]
      summary: Export a model with its preprocessing
      description: |
        Scope `train`. The graph has an [N,1] input for each feature, by name: a string for a category
        and otherwise a double. Its outputs are `predictions` and, for a classifier, `probabilities`.
        A forecast model is a 422.
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The ONNX file.
          content:
            application/octet-stream: *file
        default: { $ref: "#/components/responses/Problem" }
  /models/{ref}/export:
    get:
      operationId: exportModel
      tags: [models]
      summary: Download a version as one file
      description: Scope `train`. The file is for `POST /models/{name}/import` or `--import`, and contains training values.
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200":
          description: The saved model.
          content:
            application/octet-stream: *file
        default: { $ref: "#/components/responses/Problem" }
  /models/{name}/import:
    post:
      operationId: importModel
      tags: [models]
      summary: Add an exported file as a new version
      description: Scope `admin`. The promotion rule is that of a training job. An invalid file is a 422.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/promote"
        - $ref: "#/components/parameters/minScore"
        - { name: Idempotency-Key, in: header, description: A repeat with the same key and file returns the first job., schema: { type: string, maxLength: 255 } }
      requestBody:
        required: true
        content:
          application/octet-stream: *file
      responses:
        "200":
          description: The job that records the import. It has succeeded, and its `dataset` is empty.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Job" }
        default: { $ref: "#/components/responses/Problem" }
  /models/{name}/aliases/{alias}:
    put:
      operationId: setAlias
      tags: [models]
      summary: Promote or roll back
      description: Scope `admin`.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/aliasName"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AliasRequest" }
      responses:
        "200":
          description: The alias.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Alias" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteAlias
      tags: [models]
      summary: Remove an alias
      description: Scope `admin`.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/aliasName"
      responses:
        "204":
          description: Removed.
        default: { $ref: "#/components/responses/Problem" }

  /models/{name}/settings:
    get:
      operationId: getSettings
      tags: [feedback]
      summary: Get a model's settings
      description: Any scope.
      parameters:
        - $ref: "#/components/parameters/name"
      responses: &settingsResponses
        "200":
          description: The settings.
          content:
            application/json: &settings
              schema: { $ref: "#/components/schemas/ModelSettings" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: patchSettings
      tags: [feedback]
      summary: Change a model's settings
      description: Scope `admin`. The body is a JSON merge patch. Every replica follows the change within a second.
      parameters:
        - $ref: "#/components/parameters/name"
      requestBody:
        required: true
        content:
          application/json: *settings
          application/merge-patch+json: *settings
      responses: *settingsResponses
  /feedback:
    post:
      operationId: submitFeedback
      tags: [feedback]
      summary: Send the true values of a model's target
      description: >-
        Scope `feedback` or `train`. The table has the target, and the log's id column or all of the features. A label
        replaces an earlier one with the same id. With an `Idempotency-Key` header, rows without an id can be sent again too.
      parameters:
        - { name: model, in: query, description: *feedbackModel, schema: { type: string } }
        - $ref: "#/components/parameters/datasetId"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/dateOrder"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/categorical"
        - $ref: "#/components/parameters/keepCase"
      requestBody:
        description: *tableBody
        content:
          application/octet-stream: *file
          text/csv: *file
          application/json:
            schema: { $ref: "#/components/schemas/FeedbackRequest" }
          multipart/form-data: *form
      responses:
        "200":
          description: The labels are stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FeedbackReceipt" }
        default: { $ref: "#/components/responses/Problem" }
  /models/{name}/performance:
    get:
      operationId: getPerformance
      tags: [feedback]
      summary: Score a model's predictions against their labels
      description: Scope `train` or `monitor`. The default window is 7 days. Above 200,000 predictions, the metrics are of a uniform sample.
      parameters:
        - $ref: "#/components/parameters/name"
        - &window { name: window, in: query, description: *labelWindow, schema: { type: string } }
      responses:
        "200":
          description: The metrics by version, and by day and version.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Performance" }
        default: { $ref: "#/components/responses/Problem" }
  /models/{name}/feedback/dataset:
    post:
      operationId: createFeedbackDataset
      tags: [feedback]
      summary: Store the labeled rows as a dataset
      description: Scope `train`. Its columns are the id column and the live version's features and target.
      parameters:
        - $ref: "#/components/parameters/name"
        - *window
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/FeedbackDatasetRequest" }
      responses:
        "201":
          description: The stored table.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Dataset" }
        default: { $ref: "#/components/responses/Problem" }

  /datasets:
    post:
      operationId: createDataset
      tags: [datasets]
      summary: Store a table
      description: Scope `train`. The option `dataset` stores a copy, which keeps a job's upload until it is deleted.
      parameters:
        - { name: dry_run, in: query, description: *describeOnly, allowEmptyValue: true, schema: { type: boolean } }
        - $ref: "#/components/parameters/datasetId"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/sheet"
        - $ref: "#/components/parameters/separator"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/dateOrder"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/categorical"
        - $ref: "#/components/parameters/keepCase"
      requestBody:
        description: *tableBody
        content:
          application/octet-stream: *file
          text/csv: *file
          application/json:
            schema: { $ref: "#/components/schemas/DatasetRequest" }
          multipart/form-data: *form
      responses:
        "200":
          description: With `dry_run`, how each column was read.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TableSummary" }
        "201":
          description: The stored table, and how each column was read.
          headers:
            Location: { $ref: "#/components/headers/Location" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Dataset" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listDatasets
      tags: [datasets]
      summary: List stored tables, newest first
      description: Scope `train`.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of tables, without their columns.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DatasetList" }
        default: { $ref: "#/components/responses/Problem" }
  /datasets/{id}:
    get:
      operationId: getDataset
      tags: [datasets]
      summary: Describe a stored table
      description: Scope `train`.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The table.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Dataset" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteDataset
      tags: [datasets]
      summary: Delete a stored table
      description: Scope `train`. Jobs that were already given it still train on it.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "204":
          description: Deleted.
        default: { $ref: "#/components/responses/Problem" }

  /v2:
    get:
      operationId: getServerMetadata
      tags: [inference]
      summary: Describe the server
      description: Any scope.
      responses: &serverReplies
        "200":
          description: The server and its extensions.
          content:
            application/json:
              schema:
                type: object
                required: [name, version, extensions]
                properties:
                  name: { type: string }
                  version: { type: string }
                  extensions: { type: array, items: { type: string } }
        default: { $ref: "#/components/responses/InferenceError" }
  /v2/:
    get:
      operationId: getServerMetadataWithSlash
      tags: [inference]
      summary: Describe the server, at the path that the protocol's OpenAPI file gives
      description: Any scope.
      responses: *serverReplies
  /v2/health/live:
    get:
      operationId: getServerLive
      tags: [inference]
      summary: Liveness probe
      security: []
      responses:
        "200":
          description: The process is serving.
          content:
            application/json:
              schema:
                type: object
                required: [live]
                properties:
                  live: { type: boolean }
        default: { $ref: "#/components/responses/InferenceError" }
  /v2/health/ready:
    get:
      operationId: getServerReady
      tags: [inference]
      summary: Readiness probe, which fails only during shutdown
      security: []
      responses:
        "200":
          description: The replica takes requests.
          content:
            application/json:
              schema:
                type: object
                required: [ready, live]
                properties:
                  ready: { type: boolean }
                  live: { type: boolean }
        default: { $ref: "#/components/responses/InferenceError" }
  /v2/models/{name}:
    get:
      operationId: getModelMetadata
      tags: [inference]
      summary: Describe the live version's tensors
      description: Any scope.
      parameters:
        - $ref: "#/components/parameters/name"
      responses: &metadataReplies
        "200":
          description: An input for each feature, in the model's order, and the outputs.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ModelMetadata" }
        default: { $ref: "#/components/responses/InferenceError" }
  /v2/models/{name}/ready:
    get:
      operationId: getModelReady
      tags: [inference]
      summary: Load the live version
      description: Any scope.
      parameters:
        - $ref: "#/components/parameters/name"
      responses: &readyReplies
        "200":
          description: The version is loaded.
          content:
            application/json:
              schema:
                type: object
                required: [name, ready]
                properties:
                  name: { type: string }
                  ready: { type: boolean }
        default: { $ref: "#/components/responses/InferenceError" }
  /v2/models/{name}/infer:
    post:
      operationId: infer
      tags: [inference]
      summary: Predict with the live version
      description: &infer Scope `predict`. The predictions and limits are those of `/predict`. `Content-Type` is ignored.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/jsonLength"
      requestBody: &inferenceBody
        content:
          application/json:
            schema: { $ref: "#/components/schemas/InferenceRequest" }
          application/octet-stream: *file
      responses: &inferenceReplies
        "200":
          description: The outputs. If any is binary, its little-endian bytes follow the JSON.
          headers:
            Inference-Header-Content-Length: { description: *jsonLength, schema: { type: integer } }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/InferenceReply" }
            application/octet-stream: *file
        default: { $ref: "#/components/responses/InferenceError" }
  /v2/models/{name}/versions/{version}:
    get:
      operationId: getVersionMetadata
      tags: [inference]
      summary: Describe a version's tensors
      description: Any scope.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/versionOrAlias"
      responses: *metadataReplies
  /v2/models/{name}/versions/{version}/ready:
    get:
      operationId: getVersionReady
      tags: [inference]
      summary: Load a version
      description: Any scope.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/versionOrAlias"
      responses: *readyReplies
  /v2/models/{name}/versions/{version}/infer:
    post:
      operationId: inferVersion
      tags: [inference]
      summary: Predict with a version
      description: *infer
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/versionOrAlias"
        - $ref: "#/components/parameters/jsonLength"
      requestBody: *inferenceBody
      responses: *inferenceReplies

  /healthz:
    get:
      operationId: getHealth
      tags: [service]
      summary: Liveness probe
      security: []
      responses:
        "200":
          description: The process is serving.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }
        default: { $ref: "#/components/responses/Problem" }
  /readyz:
    get:
      operationId: getReadiness
      tags: [service]
      summary: Readiness probe
      description: It fails only during shutdown. While the database is down, cached models still predict.
      security: []
      responses:
        "200":
          description: The replica takes requests.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }
        default: { $ref: "#/components/responses/Problem" }
  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      summary: Prometheus metrics
      description: Scope `monitor`.
      responses:
        "200":
          description: The text exposition format.
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /access:
    get:
      operationId: getAccess
      tags: [service]
      summary: List a key's scopes
      description: It needs no key, but a wrong one is a 401.
      security: []
      responses:
        "200":
          description: Whether the server has keys, and the scopes of the one that was sent.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Access" }
        default: { $ref: "#/components/responses/Problem" }
  /:
    get:
      operationId: getConsole
      tags: [service]
      summary: The web console
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [service]
      summary: This document
      security: []
      responses:
        "200":
          description: The document.
          content:
            application/yaml: {}
        default: { $ref: "#/components/responses/Problem" }
  /docs:
    get:
      operationId: getDocs
      tags: [service]
      summary: This document as a web page
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
