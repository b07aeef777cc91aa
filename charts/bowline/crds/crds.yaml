---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: gitrepositories.source.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: GitRepository
    listKind: GitRepositoryList
    plural: gitrepositories
    shortNames:
    - gitrepo
    singular: gitrepository
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A Git repository to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Git repository to follow.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              gitImplementation:
                description: From v1beta1 and v1beta2. Has no effect.
                enum:
                - go-git
                - libgit2
                type: string
              ignore:
                description: Patterns, as in .gitignore, of files to leave out. They
                  follow those of .sourceignore files.
                type: string
              include:
                description: Other GitRepositories whose files are copied in.
                items:
                  description: Files to copy from another GitRepository.
                  properties:
                    fromPath:
                      description: The folder to copy; by default its root.
                      type: string
                    repository:
                      description: The GitRepository to copy from.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                    toPath:
                      description: The folder to copy to; by default the other GitRepository's
                        name.
                      type: string
                  required:
                  - repository
                  type: object
                type: array
              interval:
                description: The time between two checks for a new commit.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              provider:
                description: Who issues the credentials; by default generic, which
                  uses the Secret as it is.
                enum:
                - generic
                - aws
                - azure
                - github
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              recurseSubmodules:
                description: Whether to fetch submodules too.
                type: boolean
              ref:
                description: What to check out; by default the branch master.
                properties:
                  branch:
                    description: A branch.
                    type: string
                  commit:
                    description: A commit's full hash. It is looked for on the branch,
                      if one is given.
                    type: string
                  name:
                    description: A full reference, such as refs/pull/7/head.
                    type: string
                  semver:
                    description: A range of versions; the highest tag within it is
                      taken.
                    type: string
                  tag:
                    description: A tag.
                    type: string
                type: object
              secretRef:
                description: 'A Secret with credentials: a password, token, SSH key,
                  client certificate or GitHub App, and any authority.'
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              sparseCheckout:
                description: The only folders to check out.
                items:
                  type: string
                type: array
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for one fetch.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              url:
                description: The repository's address.
                pattern: ^(http|https|ssh)://.*$
                type: string
              verify:
                description: Which signatures must be valid.
                properties:
                  mode:
                    default: HEAD
                    description: Whether the commit, the tag or both must be signed.
                    enum:
                    - head
                    - HEAD
                    - Tag
                    - TagAndHEAD
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
            required:
            - url
            - interval
            type: object
            x-kubernetes-validations:
            - message: serviceAccountName needs the provider aws or azure
              rule: '!has(self.serviceAccountName) || (has(self.provider) && self.provider
                in [''aws'', ''azure''])'
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              contentConfigChecksum:
                description: 'From v1beta2: a checksum of the settings that shaped
                  the artifact. Never written.'
                type: string
              includedArtifacts:
                description: The artifacts that were copied in.
                items:
                  description: A revision's files, as a gzipped tar archive.
                  properties:
                    checksum:
                      description: The v1beta1 forerunner of the digest. Kept, but
                        never written.
                      type: string
                    digest:
                      description: The archive's digest, as ALGORITHM:HASH.
                      pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                      type: string
                    lastUpdateTime:
                      description: When the archive was made.
                      format: date-time
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Further facts about the origin.
                      type: object
                    path:
                      description: The archive's path on that server.
                      type: string
                    revision:
                      description: The revision, such as main@sha1:HASH.
                      type: string
                    size:
                      description: The archive's size in bytes.
                      format: int64
                      type: integer
                    url:
                      description: Where to download the archive.
                      type: string
                  required:
                  - url
                  - path
                  - lastUpdateTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              observedInclude:
                description: The value of include that the artifact was made with.
                items:
                  description: Files to copy from another GitRepository.
                  properties:
                    fromPath:
                      description: The folder to copy; by default its root.
                      type: string
                    repository:
                      description: The GitRepository to copy from.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                    toPath:
                      description: The folder to copy to; by default the other GitRepository's
                        name.
                      type: string
                  required:
                  - repository
                  type: object
                type: array
              observedRecurseSubmodules:
                description: The value of recurseSubmodules that the artifact was
                  made with.
                type: boolean
              observedSparseCheckout:
                description: The value of sparseCheckout that the artifact was made
                  with.
                items:
                  type: string
                type: array
              sourceVerificationMode:
                description: The signatures that were checked for the artifact.
                type: string
              url:
                description: 'From v1beta1 and v1beta2: the address of the latest
                  artifact. Never written.'
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A Git repository to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Git repository to follow.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              gitImplementation:
                description: From v1beta1 and v1beta2. Has no effect.
                enum:
                - go-git
                - libgit2
                type: string
              ignore:
                description: Patterns, as in .gitignore, of files to leave out. They
                  follow those of .sourceignore files.
                type: string
              include:
                description: Other GitRepositories whose files are copied in.
                items:
                  description: Files to copy from another GitRepository.
                  properties:
                    fromPath:
                      description: The folder to copy; by default its root.
                      type: string
                    repository:
                      description: The GitRepository to copy from.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                    toPath:
                      description: The folder to copy to; by default the other GitRepository's
                        name.
                      type: string
                  required:
                  - repository
                  type: object
                type: array
              interval:
                description: The time between two checks for a new commit.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              provider:
                description: Who issues the credentials; by default generic, which
                  uses the Secret as it is.
                enum:
                - generic
                - aws
                - azure
                - github
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              recurseSubmodules:
                description: Whether to fetch submodules too.
                type: boolean
              ref:
                description: What to check out; by default the branch master.
                properties:
                  branch:
                    description: A branch.
                    type: string
                  commit:
                    description: A commit's full hash. It is looked for on the branch,
                      if one is given.
                    type: string
                  name:
                    description: A full reference, such as refs/pull/7/head.
                    type: string
                  semver:
                    description: A range of versions; the highest tag within it is
                      taken.
                    type: string
                  tag:
                    description: A tag.
                    type: string
                type: object
              secretRef:
                description: 'A Secret with credentials: a password, token, SSH key,
                  client certificate or GitHub App, and any authority.'
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              sparseCheckout:
                description: The only folders to check out.
                items:
                  type: string
                type: array
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for one fetch.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              url:
                description: The repository's address.
                pattern: ^(http|https|ssh)://.*$
                type: string
              verify:
                description: Which signatures must be valid.
                properties:
                  mode:
                    default: HEAD
                    description: Whether the commit, the tag or both must be signed.
                    enum:
                    - head
                    - HEAD
                    - Tag
                    - TagAndHEAD
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
            required:
            - url
            - interval
            type: object
            x-kubernetes-validations:
            - message: serviceAccountName needs the provider aws or azure
              rule: '!has(self.serviceAccountName) || (has(self.provider) && self.provider
                in [''aws'', ''azure''])'
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              contentConfigChecksum:
                description: 'From v1beta2: a checksum of the settings that shaped
                  the artifact. Never written.'
                type: string
              includedArtifacts:
                description: The artifacts that were copied in.
                items:
                  description: A revision's files, as a gzipped tar archive.
                  properties:
                    checksum:
                      description: The v1beta1 forerunner of the digest. Kept, but
                        never written.
                      type: string
                    digest:
                      description: The archive's digest, as ALGORITHM:HASH.
                      pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                      type: string
                    lastUpdateTime:
                      description: When the archive was made.
                      format: date-time
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Further facts about the origin.
                      type: object
                    path:
                      description: The archive's path on that server.
                      type: string
                    revision:
                      description: The revision, such as main@sha1:HASH.
                      type: string
                    size:
                      description: The archive's size in bytes.
                      format: int64
                      type: integer
                    url:
                      description: Where to download the archive.
                      type: string
                  required:
                  - url
                  - path
                  - lastUpdateTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              observedInclude:
                description: The value of include that the artifact was made with.
                items:
                  description: Files to copy from another GitRepository.
                  properties:
                    fromPath:
                      description: The folder to copy; by default its root.
                      type: string
                    repository:
                      description: The GitRepository to copy from.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                    toPath:
                      description: The folder to copy to; by default the other GitRepository's
                        name.
                      type: string
                  required:
                  - repository
                  type: object
                type: array
              observedRecurseSubmodules:
                description: The value of recurseSubmodules that the artifact was
                  made with.
                type: boolean
              observedSparseCheckout:
                description: The value of sparseCheckout that the artifact was made
                  with.
                items:
                  type: string
                type: array
              sourceVerificationMode:
                description: The signatures that were checked for the artifact.
                type: string
              url:
                description: 'From v1beta1 and v1beta2: the address of the latest
                  artifact. Never written.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Git repository to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Git repository to follow.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              gitImplementation:
                description: From v1beta1 and v1beta2. Has no effect.
                enum:
                - go-git
                - libgit2
                type: string
              ignore:
                description: Patterns, as in .gitignore, of files to leave out. They
                  follow those of .sourceignore files.
                type: string
              include:
                description: Other GitRepositories whose files are copied in.
                items:
                  description: Files to copy from another GitRepository.
                  properties:
                    fromPath:
                      description: The folder to copy; by default its root.
                      type: string
                    repository:
                      description: The GitRepository to copy from.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                    toPath:
                      description: The folder to copy to; by default the other GitRepository's
                        name.
                      type: string
                  required:
                  - repository
                  type: object
                type: array
              interval:
                description: The time between two checks for a new commit.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              provider:
                description: Who issues the credentials; by default generic, which
                  uses the Secret as it is.
                enum:
                - generic
                - aws
                - azure
                - github
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              recurseSubmodules:
                description: Whether to fetch submodules too.
                type: boolean
              ref:
                description: What to check out; by default the branch master.
                properties:
                  branch:
                    description: A branch.
                    type: string
                  commit:
                    description: A commit's full hash. It is looked for on the branch,
                      if one is given.
                    type: string
                  name:
                    description: A full reference, such as refs/pull/7/head.
                    type: string
                  semver:
                    description: A range of versions; the highest tag within it is
                      taken.
                    type: string
                  tag:
                    description: A tag.
                    type: string
                type: object
              secretRef:
                description: 'A Secret with credentials: a password, token, SSH key,
                  client certificate or GitHub App, and any authority.'
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              sparseCheckout:
                description: The only folders to check out.
                items:
                  type: string
                type: array
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for one fetch.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              url:
                description: The repository's address.
                pattern: ^(http|https|ssh)://.*$
                type: string
              verify:
                description: Which signatures must be valid.
                properties:
                  mode:
                    default: HEAD
                    description: Whether the commit, the tag or both must be signed.
                    enum:
                    - head
                    - HEAD
                    - Tag
                    - TagAndHEAD
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
            required:
            - url
            - interval
            type: object
            x-kubernetes-validations:
            - message: serviceAccountName needs the provider aws or azure
              rule: '!has(self.serviceAccountName) || (has(self.provider) && self.provider
                in [''aws'', ''azure''])'
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              contentConfigChecksum:
                description: 'From v1beta2: a checksum of the settings that shaped
                  the artifact. Never written.'
                type: string
              includedArtifacts:
                description: The artifacts that were copied in.
                items:
                  description: A revision's files, as a gzipped tar archive.
                  properties:
                    checksum:
                      description: The v1beta1 forerunner of the digest. Kept, but
                        never written.
                      type: string
                    digest:
                      description: The archive's digest, as ALGORITHM:HASH.
                      pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                      type: string
                    lastUpdateTime:
                      description: When the archive was made.
                      format: date-time
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Further facts about the origin.
                      type: object
                    path:
                      description: The archive's path on that server.
                      type: string
                    revision:
                      description: The revision, such as main@sha1:HASH.
                      type: string
                    size:
                      description: The archive's size in bytes.
                      format: int64
                      type: integer
                    url:
                      description: Where to download the archive.
                      type: string
                  required:
                  - url
                  - path
                  - lastUpdateTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              observedInclude:
                description: The value of include that the artifact was made with.
                items:
                  description: Files to copy from another GitRepository.
                  properties:
                    fromPath:
                      description: The folder to copy; by default its root.
                      type: string
                    repository:
                      description: The GitRepository to copy from.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                    toPath:
                      description: The folder to copy to; by default the other GitRepository's
                        name.
                      type: string
                  required:
                  - repository
                  type: object
                type: array
              observedRecurseSubmodules:
                description: The value of recurseSubmodules that the artifact was
                  made with.
                type: boolean
              observedSparseCheckout:
                description: The value of sparseCheckout that the artifact was made
                  with.
                items:
                  type: string
                type: array
              sourceVerificationMode:
                description: The signatures that were checked for the artifact.
                type: string
              url:
                description: 'From v1beta1 and v1beta2: the address of the latest
                  artifact. Never written.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: buckets.source.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: Bucket
    listKind: BucketList
    plural: buckets
    singular: bucket
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.endpoint
      name: Endpoint
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A bucket of an object store to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A bucket of an object store to follow.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              bucketName:
                description: The bucket's name, or the container's on Azure.
                type: string
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              endpoint:
                description: 'The server: HOST[:PORT], or the storage account''s URL
                  on Azure.'
                type: string
              ignore:
                description: Patterns, as in .gitignore, of objects to leave out.
                  They follow those of the bucket's .sourceignore.
                type: string
              insecure:
                description: Speaks plain HTTP to the endpoint.
                type: boolean
              interval:
                description: The time between two checks for changed objects.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              prefix:
                description: Only the objects whose keys begin with this are taken.
                  It stays part of their paths.
                type: string
              provider:
                default: generic
                description: The kind of store; generic is any that speaks the S3
                  protocol.
                enum:
                - generic
                - aws
                - gcp
                - azure
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              region:
                description: The bucket's region, for S3; by default the server is
                  asked.
                type: string
              secretRef:
                description: A Secret with the provider's credentials.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              sts:
                description: A service that issues temporary credentials. secretRef
                  takes precedence.
                properties:
                  certSecretRef:
                    description: A Secret with ca.crt, tls.crt and tls.key for the
                      service.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  endpoint:
                    description: The service's URL.
                    pattern: ^(http|https)://.*$
                    type: string
                  provider:
                    description: How to prove who we are.
                    enum:
                    - aws
                    - ldap
                    type: string
                  secretRef:
                    description: A Secret with the username and password for ldap.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                - endpoint
                type: object
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for listing the objects, and again for
                  downloading them.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
            required:
            - bucketName
            - endpoint
            - interval
            type: object
            x-kubernetes-validations:
            - message: sts needs the provider generic with ldap, or aws with aws
              rule: '!has(self.sts) || (self.provider == ''generic'' && self.sts.provider
                == ''ldap'') || (self.provider == ''aws'' && self.sts.provider ==
                ''aws'')'
            - message: the sts provider aws takes no secretRef and no certSecretRef
              rule: '!has(self.sts) || self.sts.provider != ''aws'' || (!has(self.sts.secretRef)
                && !has(self.sts.certSecretRef))'
            - message: serviceAccountName needs a provider other than generic, and
                no secretRef
              rule: '!has(self.serviceAccountName) || (self.provider != ''generic''
                && !has(self.secretRef))'
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.endpoint
      name: Endpoint
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A bucket of an object store to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A bucket of an object store to follow.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              bucketName:
                description: The bucket's name, or the container's on Azure.
                type: string
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              endpoint:
                description: 'The server: HOST[:PORT], or the storage account''s URL
                  on Azure.'
                type: string
              ignore:
                description: Patterns, as in .gitignore, of objects to leave out.
                  They follow those of the bucket's .sourceignore.
                type: string
              insecure:
                description: Speaks plain HTTP to the endpoint.
                type: boolean
              interval:
                description: The time between two checks for changed objects.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              prefix:
                description: Only the objects whose keys begin with this are taken.
                  It stays part of their paths.
                type: string
              provider:
                default: generic
                description: The kind of store; generic is any that speaks the S3
                  protocol.
                enum:
                - generic
                - aws
                - gcp
                - azure
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              region:
                description: The bucket's region, for S3; by default the server is
                  asked.
                type: string
              secretRef:
                description: A Secret with the provider's credentials.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              sts:
                description: A service that issues temporary credentials. secretRef
                  takes precedence.
                properties:
                  certSecretRef:
                    description: A Secret with ca.crt, tls.crt and tls.key for the
                      service.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  endpoint:
                    description: The service's URL.
                    pattern: ^(http|https)://.*$
                    type: string
                  provider:
                    description: How to prove who we are.
                    enum:
                    - aws
                    - ldap
                    type: string
                  secretRef:
                    description: A Secret with the username and password for ldap.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                - endpoint
                type: object
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for listing the objects, and again for
                  downloading them.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
            required:
            - bucketName
            - endpoint
            - interval
            type: object
            x-kubernetes-validations:
            - message: sts needs the provider generic with ldap, or aws with aws
              rule: '!has(self.sts) || (self.provider == ''generic'' && self.sts.provider
                == ''ldap'') || (self.provider == ''aws'' && self.sts.provider ==
                ''aws'')'
            - message: the sts provider aws takes no secretRef and no certSecretRef
              rule: '!has(self.sts) || self.sts.provider != ''aws'' || (!has(self.sts.secretRef)
                && !has(self.sts.certSecretRef))'
            - message: serviceAccountName needs a provider other than generic, and
                no secretRef
              rule: '!has(self.serviceAccountName) || (self.provider != ''generic''
                && !has(self.secretRef))'
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.endpoint
      name: Endpoint
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A bucket of an object store to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A bucket of an object store to follow.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              bucketName:
                description: The bucket's name, or the container's on Azure.
                type: string
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              endpoint:
                description: 'The server: HOST[:PORT], or the storage account''s URL
                  on Azure.'
                type: string
              ignore:
                description: Patterns, as in .gitignore, of objects to leave out.
                  They follow those of the bucket's .sourceignore.
                type: string
              insecure:
                description: Speaks plain HTTP to the endpoint.
                type: boolean
              interval:
                description: The time between two checks for changed objects.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              prefix:
                description: Only the objects whose keys begin with this are taken.
                  It stays part of their paths.
                type: string
              provider:
                default: generic
                description: The kind of store; generic is any that speaks the S3
                  protocol.
                enum:
                - generic
                - aws
                - gcp
                - azure
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              region:
                description: The bucket's region, for S3; by default the server is
                  asked.
                type: string
              secretRef:
                description: A Secret with the provider's credentials.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              sts:
                description: A service that issues temporary credentials. secretRef
                  takes precedence.
                properties:
                  certSecretRef:
                    description: A Secret with ca.crt, tls.crt and tls.key for the
                      service.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  endpoint:
                    description: The service's URL.
                    pattern: ^(http|https)://.*$
                    type: string
                  provider:
                    description: How to prove who we are.
                    enum:
                    - aws
                    - ldap
                    type: string
                  secretRef:
                    description: A Secret with the username and password for ldap.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                - endpoint
                type: object
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for listing the objects, and again for
                  downloading them.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
            required:
            - bucketName
            - endpoint
            - interval
            type: object
            x-kubernetes-validations:
            - message: sts needs the provider generic with ldap, or aws with aws
              rule: '!has(self.sts) || (self.provider == ''generic'' && self.sts.provider
                == ''ldap'') || (self.provider == ''aws'' && self.sts.provider ==
                ''aws'')'
            - message: the sts provider aws takes no secretRef and no certSecretRef
              rule: '!has(self.sts) || self.sts.provider != ''aws'' || (!has(self.sts.secretRef)
                && !has(self.sts.certSecretRef))'
            - message: serviceAccountName needs a provider other than generic, and
                no secretRef
              rule: '!has(self.serviceAccountName) || (self.provider != ''generic''
                && !has(self.secretRef))'
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: helmrepositories.source.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: HelmRepository
    listKind: HelmRepositoryList
    plural: helmrepositories
    shortNames:
    - helmrepo
    singular: helmrepository
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: 'A repository of Helm charts: an index to follow, or a place
          in a registry.'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: 'A repository of Helm charts: an index to follow, or a place
              in a registry.'
            properties:
              accessFrom:
                description: Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              insecure:
                description: Speaks plain HTTP to a registry.
                type: boolean
              interval:
                description: The time between two checks for a new index; by default
                  a minute. Has no effect on a registry.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              passCredentials:
                description: Sends the credentials also to other hosts that the index
                  links to.
                type: boolean
              provider:
                default: generic
                description: Who issues a registry's credentials when there is no
                  secretRef.
                enum:
                - generic
                - aws
                - azure
                - gcp
                type: string
              secretRef:
                description: A Secret with username and password; for a registry,
                  it may hold .dockerconfigjson instead.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Stops fetching the index until it is unset.
                type: boolean
              timeout:
                description: The time allowed for fetching the index or a chart; by
                  default 60s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              type:
                description: Whether the repository has an index or is a registry;
                  by default an index.
                enum:
                - default
                - oci
                type: string
              url:
                description: The folder that holds index.yaml, or oci://HOST/PATH.
                pattern: ^(http|https|oci)://.*$
                type: string
            required:
            - url
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch of the index.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: 'A repository of Helm charts: an index to follow, or a place
          in a registry.'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: 'A repository of Helm charts: an index to follow, or a place
              in a registry.'
            properties:
              accessFrom:
                description: Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              insecure:
                description: Speaks plain HTTP to a registry.
                type: boolean
              interval:
                description: The time between two checks for a new index; by default
                  a minute. Has no effect on a registry.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              passCredentials:
                description: Sends the credentials also to other hosts that the index
                  links to.
                type: boolean
              provider:
                default: generic
                description: Who issues a registry's credentials when there is no
                  secretRef.
                enum:
                - generic
                - aws
                - azure
                - gcp
                type: string
              secretRef:
                description: A Secret with username and password; for a registry,
                  it may hold .dockerconfigjson instead.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Stops fetching the index until it is unset.
                type: boolean
              timeout:
                description: The time allowed for fetching the index or a chart; by
                  default 60s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              type:
                description: Whether the repository has an index or is a registry;
                  by default an index.
                enum:
                - default
                - oci
                type: string
              url:
                description: The folder that holds index.yaml, or oci://HOST/PATH.
                pattern: ^(http|https|oci)://.*$
                type: string
            required:
            - url
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch of the index.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: 'A repository of Helm charts: an index to follow, or a place
          in a registry.'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: 'A repository of Helm charts: an index to follow, or a place
              in a registry.'
            properties:
              accessFrom:
                description: Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              insecure:
                description: Speaks plain HTTP to a registry.
                type: boolean
              interval:
                description: The time between two checks for a new index; by default
                  a minute. Has no effect on a registry.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              passCredentials:
                description: Sends the credentials also to other hosts that the index
                  links to.
                type: boolean
              provider:
                default: generic
                description: Who issues a registry's credentials when there is no
                  secretRef.
                enum:
                - generic
                - aws
                - azure
                - gcp
                type: string
              secretRef:
                description: A Secret with username and password; for a registry,
                  it may hold .dockerconfigjson instead.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Stops fetching the index until it is unset.
                type: boolean
              timeout:
                description: The time allowed for fetching the index or a chart; by
                  default 60s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              type:
                description: Whether the repository has an index or is a registry;
                  by default an index.
                enum:
                - default
                - oci
                type: string
              url:
                description: The folder that holds index.yaml, or oci://HOST/PATH.
                pattern: ^(http|https|oci)://.*$
                type: string
            required:
            - url
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch of the index.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: helmcharts.source.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: HelmChart
    listKind: HelmChartList
    plural: helmcharts
    shortNames:
    - hc
    singular: helmchart
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.chart
      name: Chart
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.sourceRef.kind
      name: Source Kind
      type: string
    - jsonPath: .spec.sourceRef.name
      name: Source Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A Helm chart to follow, in a repository of charts or among the
          files of another source.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Helm chart to follow, in a repository of charts or among
              the files of another source.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              chart:
                description: The chart's name in a HelmRepository, or the path of
                  its folder or archive in another source.
                type: string
              ignoreMissingValuesFiles:
                description: Passes over the valuesFiles that do not exist.
                type: boolean
              interval:
                description: The time between two checks for a new chart.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              reconcileStrategy:
                default: ChartVersion
                description: 'What makes a new artifact of a chart in Git or a bucket:
                  a new version, or any new revision of the source.'
                enum:
                - ChartVersion
                - Revision
                type: string
              sourceRef:
                description: The source, in the same namespace.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - HelmRepository
                    - GitRepository
                    - Bucket
                    type: string
                  name:
                    description: The source's name.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              valuesFile:
                description: 'From v1beta1 and v1beta2: a file that is merged before
                  valuesFiles.'
                type: string
              valuesFiles:
                description: Files that are merged in order and replace the chart's
                  values.yaml.
                items:
                  type: string
                type: array
              verify:
                description: Which signatures a chart in a registry must have.
                properties:
                  matchOIDCIdentity:
                    description: The identities of which one must have made a keyless
                      signature.
                    items:
                      description: Whom a signing certificate must name.
                      properties:
                        issuer:
                          description: A regular expression for the OIDC issuer. It
                            matches anywhere, unless it has ^ and $.
                          type: string
                        subject:
                          description: A regular expression for the subject. It matches
                            anywhere, unless it has ^ and $.
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    type: array
                  provider:
                    default: cosign
                    description: The tool that signed.
                    enum:
                    - cosign
                    - notation
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys. Without it,
                      signatures are keyless.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                type: object
              version:
                default: '*'
                description: A version or a range of versions; the highest within
                  it is taken. Only for a HelmRepository.
                type: string
            required:
            - chart
            - sourceRef
            - interval
            type: object
            x-kubernetes-validations:
            - message: verify needs a HelmRepository as the source
              rule: '!has(self.verify) || self.sourceRef.kind == ''HelmRepository'''
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest build.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedChartName:
                description: The name of the chart in the artifact.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedSourceArtifactRevision:
                description: The revision of the source that was last looked at.
                type: string
              observedValuesFiles:
                description: With ignoreMissingValuesFiles, the values files that
                  were found.
                items:
                  type: string
                type: array
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.chart
      name: Chart
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.sourceRef.kind
      name: Source Kind
      type: string
    - jsonPath: .spec.sourceRef.name
      name: Source Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A Helm chart to follow, in a repository of charts or among the
          files of another source.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Helm chart to follow, in a repository of charts or among
              the files of another source.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              chart:
                description: The chart's name in a HelmRepository, or the path of
                  its folder or archive in another source.
                type: string
              ignoreMissingValuesFiles:
                description: Passes over the valuesFiles that do not exist.
                type: boolean
              interval:
                description: The time between two checks for a new chart.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              reconcileStrategy:
                default: ChartVersion
                description: 'What makes a new artifact of a chart in Git or a bucket:
                  a new version, or any new revision of the source.'
                enum:
                - ChartVersion
                - Revision
                type: string
              sourceRef:
                description: The source, in the same namespace.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - HelmRepository
                    - GitRepository
                    - Bucket
                    type: string
                  name:
                    description: The source's name.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              valuesFile:
                description: 'From v1beta1 and v1beta2: a file that is merged before
                  valuesFiles.'
                type: string
              valuesFiles:
                description: Files that are merged in order and replace the chart's
                  values.yaml.
                items:
                  type: string
                type: array
              verify:
                description: Which signatures a chart in a registry must have.
                properties:
                  matchOIDCIdentity:
                    description: The identities of which one must have made a keyless
                      signature.
                    items:
                      description: Whom a signing certificate must name.
                      properties:
                        issuer:
                          description: A regular expression for the OIDC issuer. It
                            matches anywhere, unless it has ^ and $.
                          type: string
                        subject:
                          description: A regular expression for the subject. It matches
                            anywhere, unless it has ^ and $.
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    type: array
                  provider:
                    default: cosign
                    description: The tool that signed.
                    enum:
                    - cosign
                    - notation
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys. Without it,
                      signatures are keyless.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                type: object
              version:
                default: '*'
                description: A version or a range of versions; the highest within
                  it is taken. Only for a HelmRepository.
                type: string
            required:
            - chart
            - sourceRef
            - interval
            type: object
            x-kubernetes-validations:
            - message: verify needs a HelmRepository as the source
              rule: '!has(self.verify) || self.sourceRef.kind == ''HelmRepository'''
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest build.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedChartName:
                description: The name of the chart in the artifact.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedSourceArtifactRevision:
                description: The revision of the source that was last looked at.
                type: string
              observedValuesFiles:
                description: With ignoreMissingValuesFiles, the values files that
                  were found.
                items:
                  type: string
                type: array
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.chart
      name: Chart
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.sourceRef.kind
      name: Source Kind
      type: string
    - jsonPath: .spec.sourceRef.name
      name: Source Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Helm chart to follow, in a repository of charts or among the
          files of another source.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Helm chart to follow, in a repository of charts or among
              the files of another source.
            properties:
              accessFrom:
                description: From v1beta1 and v1beta2. Has no effect.
                properties:
                  namespaceSelectors:
                    description: Selectors of namespaces.
                    items:
                      description: Chooses namespaces by label.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: The labels that a namespace must have.
                          type: object
                      type: object
                    type: array
                required:
                - namespaceSelectors
                type: object
              chart:
                description: The chart's name in a HelmRepository, or the path of
                  its folder or archive in another source.
                type: string
              ignoreMissingValuesFiles:
                description: Passes over the valuesFiles that do not exist.
                type: boolean
              interval:
                description: The time between two checks for a new chart.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              reconcileStrategy:
                default: ChartVersion
                description: 'What makes a new artifact of a chart in Git or a bucket:
                  a new version, or any new revision of the source.'
                enum:
                - ChartVersion
                - Revision
                type: string
              sourceRef:
                description: The source, in the same namespace.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - HelmRepository
                    - GitRepository
                    - Bucket
                    type: string
                  name:
                    description: The source's name.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              valuesFile:
                description: 'From v1beta1 and v1beta2: a file that is merged before
                  valuesFiles.'
                type: string
              valuesFiles:
                description: Files that are merged in order and replace the chart's
                  values.yaml.
                items:
                  type: string
                type: array
              verify:
                description: Which signatures a chart in a registry must have.
                properties:
                  matchOIDCIdentity:
                    description: The identities of which one must have made a keyless
                      signature.
                    items:
                      description: Whom a signing certificate must name.
                      properties:
                        issuer:
                          description: A regular expression for the OIDC issuer. It
                            matches anywhere, unless it has ^ and $.
                          type: string
                        subject:
                          description: A regular expression for the subject. It matches
                            anywhere, unless it has ^ and $.
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    type: array
                  provider:
                    default: cosign
                    description: The tool that signed.
                    enum:
                    - cosign
                    - notation
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys. Without it,
                      signatures are keyless.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                type: object
              version:
                default: '*'
                description: A version or a range of versions; the highest within
                  it is taken. Only for a HelmRepository.
                type: string
            required:
            - chart
            - sourceRef
            - interval
            type: object
            x-kubernetes-validations:
            - message: verify needs a HelmRepository as the source
              rule: '!has(self.verify) || self.sourceRef.kind == ''HelmRepository'''
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest build.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedChartName:
                description: The name of the chart in the artifact.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedSourceArtifactRevision:
                description: The revision of the source that was last looked at.
                type: string
              observedValuesFiles:
                description: With ignoreMissingValuesFiles, the values files that
                  were found.
                items:
                  type: string
                type: array
              url:
                description: Flux's address for the latest artifact. Never written.
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: ocirepositories.source.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: OCIRepository
    listKind: OCIRepositoryList
    plural: ocirepositories
    shortNames:
    - ocirepo
    singular: ocirepository
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A repository in an OCI registry to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A repository in an OCI registry to follow.
            properties:
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              ignore:
                description: Patterns, as in .gitignore, of files to leave out. They
                  follow those of .sourceignore files.
                type: string
              insecure:
                description: Allows plain HTTP and, unless certSecretRef is set, any
                  certificate.
                type: boolean
              interval:
                description: The time between two checks for a new digest.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              layerSelector:
                description: Which layer to take, and how; by default the first is
                  extracted.
                properties:
                  mediaType:
                    description: The first layer of this media type is taken.
                    type: string
                  operation:
                    description: Whether the artifact is the layer's files less the
                      ignored ones, or the layer as it is; by default extract.
                    enum:
                    - extract
                    - copy
                    type: string
                type: object
              provider:
                default: generic
                description: Who issues the credentials. Only generic, which uses
                  Secrets as they are, is implemented.
                enum:
                - generic
                - aws
                - azure
                - gcp
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              ref:
                description: Which artifact to pull; by default the tag latest.
                properties:
                  digest:
                    description: A manifest's digest, as sha256:HASH.
                    type: string
                  semver:
                    description: A range of versions; the highest tag within it is
                      taken.
                    type: string
                  semverFilter:
                    description: A regular expression that a tag must match to count
                      for semver.
                    type: string
                  tag:
                    description: A tag.
                    type: string
                type: object
              secretRef:
                description: An image pull Secret.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: A ServiceAccount whose imagePullSecrets are used too.
                type: string
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for one fetch, with its verification.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              url:
                description: The repository's address, without a tag.
                pattern: ^oci://.*$
                type: string
              verify:
                description: Whose signature the artifact must have.
                properties:
                  matchOIDCIdentity:
                    description: For keyless verification, the identities of which
                      one must have signed. Without any, anyone may have.
                    items:
                      description: Whom a signing certificate must name.
                      properties:
                        issuer:
                          description: A regular expression for the OIDC issuer. It
                            matches anywhere, unless it has ^ and $.
                          type: string
                        subject:
                          description: A regular expression for the subject. It matches
                            anywhere, unless it has ^ and $.
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    type: array
                  provider:
                    default: cosign
                    description: The kind of signature. Only cosign is implemented.
                    enum:
                    - cosign
                    - notation
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys, whose names
                      end in .pub. Without it, verification is keyless.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  trustedRootSecretRef:
                    description: For keyless verification, a Secret with trusted_root.json;
                      by default the root of Sigstore's public instance.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
            required:
            - url
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              contentConfigChecksum:
                description: 'From v1beta2: a checksum of the settings that shaped
                  the artifact. Never written.'
                type: string
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              observedLayerSelector:
                description: The value of layerSelector that the artifact was made
                  with.
                properties:
                  mediaType:
                    description: The first layer of this media type is taken.
                    type: string
                  operation:
                    description: Whether the artifact is the layer's files less the
                      ignored ones, or the layer as it is; by default extract.
                    enum:
                    - extract
                    - copy
                    type: string
                type: object
              url:
                description: 'Flux''s address for the latest artifact. Never written:
                  see artifact.url.'
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A repository in an OCI registry to follow.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A repository in an OCI registry to follow.
            properties:
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              ignore:
                description: Patterns, as in .gitignore, of files to leave out. They
                  follow those of .sourceignore files.
                type: string
              insecure:
                description: Allows plain HTTP and, unless certSecretRef is set, any
                  certificate.
                type: boolean
              interval:
                description: The time between two checks for a new digest.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              layerSelector:
                description: Which layer to take, and how; by default the first is
                  extracted.
                properties:
                  mediaType:
                    description: The first layer of this media type is taken.
                    type: string
                  operation:
                    description: Whether the artifact is the layer's files less the
                      ignored ones, or the layer as it is; by default extract.
                    enum:
                    - extract
                    - copy
                    type: string
                type: object
              provider:
                default: generic
                description: Who issues the credentials. Only generic, which uses
                  Secrets as they are, is implemented.
                enum:
                - generic
                - aws
                - azure
                - gcp
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              ref:
                description: Which artifact to pull; by default the tag latest.
                properties:
                  digest:
                    description: A manifest's digest, as sha256:HASH.
                    type: string
                  semver:
                    description: A range of versions; the highest tag within it is
                      taken.
                    type: string
                  semverFilter:
                    description: A regular expression that a tag must match to count
                      for semver.
                    type: string
                  tag:
                    description: A tag.
                    type: string
                type: object
              secretRef:
                description: An image pull Secret.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: A ServiceAccount whose imagePullSecrets are used too.
                type: string
              suspend:
                description: Stops all fetching until it is unset.
                type: boolean
              timeout:
                default: 60s
                description: The time allowed for one fetch, with its verification.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m))+$
                type: string
              url:
                description: The repository's address, without a tag.
                pattern: ^oci://.*$
                type: string
              verify:
                description: Whose signature the artifact must have.
                properties:
                  matchOIDCIdentity:
                    description: For keyless verification, the identities of which
                      one must have signed. Without any, anyone may have.
                    items:
                      description: Whom a signing certificate must name.
                      properties:
                        issuer:
                          description: A regular expression for the OIDC issuer. It
                            matches anywhere, unless it has ^ and $.
                          type: string
                        subject:
                          description: A regular expression for the subject. It matches
                            anywhere, unless it has ^ and $.
                          type: string
                      required:
                      - issuer
                      - subject
                      type: object
                    type: array
                  provider:
                    default: cosign
                    description: The kind of signature. Only cosign is implemented.
                    enum:
                    - cosign
                    - notation
                    type: string
                  secretRef:
                    description: A Secret with the trusted public keys, whose names
                      end in .pub. Without it, verification is keyless.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  trustedRootSecretRef:
                    description: For keyless verification, a Secret with trusted_root.json;
                      by default the root of Sigstore's public instance.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
            required:
            - url
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest fetch.
            properties:
              artifact:
                description: The files of the latest fetch that succeeded.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, ArtifactInStorage, FetchFailed, SourceVerified,
                  Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              contentConfigChecksum:
                description: 'From v1beta2: a checksum of the settings that shaped
                  the artifact. Never written.'
                type: string
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first fetch.
                format: int64
                type: integer
              observedIgnore:
                description: The value of ignore that the artifact was made with.
                type: string
              observedLayerSelector:
                description: The value of layerSelector that the artifact was made
                  with.
                properties:
                  mediaType:
                    description: The first layer of this media type is taken.
                    type: string
                  operation:
                    description: Whether the artifact is the layer's files less the
                      ignored ones, or the layer as it is; by default extract.
                    enum:
                    - extract
                    - copy
                    type: string
                type: object
              url:
                description: 'Flux''s address for the latest artifact. Never written:
                  see artifact.url.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: externalartifacts.source.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: ExternalArtifact
    listKind: ExternalArtifactList
    plural: externalartifacts
    shortNames:
    - ea
    singular: externalartifact
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sourceRef.name
      name: Source
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: Files that an ArtifactGenerator or another controller provides.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Files that an ArtifactGenerator or another controller provides.
            properties:
              sourceRef:
                description: The resource that the artifact is made for.
                properties:
                  apiVersion:
                    description: The object's group and version.
                    type: string
                  kind:
                    description: The object's kind.
                    type: string
                  name:
                    description: The object's name.
                    type: string
                  namespace:
                    description: The object's namespace, if it has one.
                    type: string
                required:
                - kind
                - name
                type: object
            type: object
          status:
            description: The artifact, as its maker describes it.
            properties:
              artifact:
                description: The files.
                properties:
                  checksum:
                    description: The v1beta1 forerunner of the digest. Kept, but never
                      written.
                    type: string
                  digest:
                    description: The archive's digest, as ALGORITHM:HASH.
                    pattern: ^[a-z0-9]+(?:[.+_-][a-z0-9]+)*:[a-zA-Z0-9=_-]+$
                    type: string
                  lastUpdateTime:
                    description: When the archive was made.
                    format: date-time
                    type: string
                  metadata:
                    additionalProperties:
                      type: string
                    description: Further facts about the origin.
                    type: object
                  path:
                    description: The archive's path on that server.
                    type: string
                  revision:
                    description: The revision, such as main@sha1:HASH.
                    type: string
                  size:
                    description: The archive's size in bytes.
                    format: int64
                    type: integer
                  url:
                    description: Where to download the archive.
                    type: string
                required:
                - url
                - path
                - lastUpdateTime
                type: object
              conditions:
                description: Ready, and whatever else the maker reports.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: For a generated artifact, the value of the requestedAt
                  annotation that was last acted on.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: artifactgenerators.source.extensions.fluxcd.io
spec:
  conversion:
    strategy: None
  group: source.extensions.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-sources
    kind: ArtifactGenerator
    listKind: ArtifactGeneratorList
    plural: artifactgenerators
    shortNames:
    - ag
    singular: artifactgenerator
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Makes ExternalArtifacts from the files of other sources.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Makes ExternalArtifacts from the files of other sources.
            properties:
              artifacts:
                description: The artifacts to make.
                items:
                  description: One ExternalArtifact to make.
                  properties:
                    copy:
                      description: What to copy, in order.
                      items:
                        description: Files to copy into an artifact.
                        properties:
                          exclude:
                            description: Patterns of files and folders to leave out.
                            items:
                              type: string
                            maxItems: 100
                            type: array
                          from:
                            description: A file, a folder or a pattern, as @ALIAS/PATH.
                            maxLength: 1024
                            minLength: 1
                            pattern: ^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)/(.*)$
                            type: string
                          strategy:
                            description: Overwrite, which is the default; Merge, for
                              YAML; or Extract, for tar.gz archives.
                            enum:
                            - Overwrite
                            - Merge
                            - Extract
                            type: string
                          to:
                            description: Where it goes, as @artifact/PATH.
                            maxLength: 1024
                            minLength: 1
                            pattern: ^@(artifact)/(.*)$
                            type: string
                        required:
                        - from
                        - to
                        type: object
                      minItems: 1
                      type: array
                    name:
                      description: The ExternalArtifact's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    originRevision:
                      description: The source, as @ALIAS, whose revision is recorded
                        in the artifact's metadata.
                      maxLength: 64
                      pattern: ^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)$
                      type: string
                    revision:
                      description: The source, as @ALIAS, whose revision the artifact
                        takes; by default it is latest@DIGEST.
                      maxLength: 64
                      pattern: ^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)$
                      type: string
                  required:
                  - name
                  - copy
                  type: object
                maxItems: 1000
                minItems: 1
                type: array
              commonMetadata:
                description: Labels and annotations for every ExternalArtifact.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              pathPattern:
                description: Folders to look for, as in @ALIAS/apps/{app}. The artifacts
                  are made once for each, with the names filled in.
                maxLength: 1024
                pattern: ^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)/(.*)$
                type: string
              sources:
                description: The sources to copy from.
                items:
                  description: A source, and its name within the generator.
                  properties:
                    alias:
                      description: The name that follows the @ in other fields.
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9_-]*[a-z0-9])?$
                      type: string
                    kind:
                      description: The source's kind.
                      enum:
                      - Bucket
                      - GitRepository
                      - OCIRepository
                      - HelmChart
                      - ExternalArtifact
                      type: string
                    name:
                      description: The source's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    namespace:
                      description: The source's namespace; by default the generator's.
                      maxLength: 63
                      type: string
                  required:
                  - alias
                  - kind
                  - name
                  type: object
                maxItems: 1000
                minItems: 1
                type: array
            required:
            - sources
            - artifacts
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest run.
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              inventory:
                description: The artifacts that have been made.
                items:
                  description: An ExternalArtifact that a generator has made.
                  properties:
                    digest:
                      description: Its archive's digest.
                      type: string
                    filename:
                      description: Its archive's file name.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace.
                      type: string
                  required:
                  - name
                  - namespace
                  - digest
                  - filename
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first run.
                format: int64
                type: integer
              observedSourcesDigest:
                description: A digest of the sources' artifacts at the latest run
                  that succeeded.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: kustomizations.kustomize.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: kustomize.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-appliers
    kind: Kustomization
    listKind: KustomizationList
    plural: kustomizations
    shortNames:
    - ks
    singular: kustomization
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A folder of a source, to be built with kustomize and kept applied.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A folder of a source, to be built with kustomize and kept
              applied.
            properties:
              buildMetadata:
                description: The annotations about an object's origin that kustomize
                  adds.
                items:
                  enum:
                  - originAnnotations
                  - transformerAnnotations
                  type: string
                type: array
              commonMetadata:
                description: Labels and annotations for every object.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              components:
                description: Folders of kustomize components to add, relative to the
                  path.
                items:
                  type: string
                type: array
              decryption:
                description: How to decrypt encrypted files.
                properties:
                  provider:
                    description: The format of the encrypted files.
                    enum:
                    - sops
                    type: string
                  secretRef:
                    description: The Secret that holds the keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  serviceAccountName:
                    description: The ServiceAccount whose cloud identity may use a
                      key service.
                    type: string
                required:
                - provider
                type: object
              deletionPolicy:
                description: What happens to the objects when this resource is deleted.
                  MirrorPrune, the default, deletes them if prune is set.
                enum:
                - MirrorPrune
                - Delete
                - WaitForTermination
                - Orphan
                type: string
              dependsOn:
                description: The Kustomizations that must be ready before this one
                  is applied.
                items:
                  description: A Kustomization to wait for.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace; by default that of the dependent.
                      type: string
                    readyExpr:
                      description: A CEL expression over `dep` and `self` that replaces
                        the usual test of readiness.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              force:
                default: false
                description: Whether to recreate an object whose change touches an
                  immutable field.
                type: boolean
              healthCheckExprs:
                description: Rules that judge the health of custom kinds.
                items:
                  description: CEL expressions that judge objects of one kind. They
                    are tried in the order inProgress, failed, current.
                  properties:
                    apiVersion:
                      description: The objects' group and version.
                      type: string
                    current:
                      description: True when an object is healthy.
                      type: string
                    failed:
                      description: True when an object has failed.
                      type: string
                    inProgress:
                      description: True while an object is still changing.
                      type: string
                    kind:
                      description: The objects' kind; by default every kind of the
                        group.
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              healthChecks:
                description: The objects that must be healthy for this resource to
                  be ready.
                items:
                  description: An object of any kind.
                  properties:
                    apiVersion:
                      description: The object's group and version.
                      type: string
                    kind:
                      description: The object's kind.
                      type: string
                    name:
                      description: The object's name.
                      type: string
                    namespace:
                      description: The object's namespace, if it has one.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              ignore:
                description: Fields that others may change without being corrected.
                items:
                  description: Fields that are left as they are in the cluster.
                  properties:
                    paths:
                      description: JSON pointers to the fields.
                      items:
                        type: string
                      type: array
                    target:
                      description: The objects concerned; by default all.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - paths
                  type: object
                type: array
              ignoreMissingComponents:
                description: Whether to pass over components that do not exist.
                type: boolean
              images:
                description: Changes to container images.
                items:
                  description: A change to every container image of one name.
                  properties:
                    digest:
                      description: The digest to pin.
                      type: string
                    name:
                      description: The image to look for, without a tag.
                      type: string
                    newName:
                      description: The name to put in its place.
                      type: string
                    newTag:
                      description: The tag to set.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              interval:
                description: The longest time between two runs.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: Another cluster to apply to.
                properties:
                  configMapRef:
                    description: A ConfigMap that describes the cluster and the identity
                      to use.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either secretRef or configMapRef
                  rule: has(self.configMapRef) != has(self.secretRef)
              namePrefix:
                description: Text to put before each object's name.
                maxLength: 200
                minLength: 1
                type: string
              nameSuffix:
                description: Text to put after each object's name.
                maxLength: 200
                minLength: 1
                type: string
              patches:
                description: Patches to apply after those of the kustomization file.
                items:
                  description: A patch and the objects it changes.
                  properties:
                    patch:
                      description: A strategic merge patch or a JSON patch, as YAML
                        or JSON text.
                      type: string
                    target:
                      description: The objects to change; by default the one that
                        the patch names.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
              patchesJson6902:
                description: JSON patches, from v1beta1 and v1beta2. Prefer patches.
                items:
                  description: A JSON patch written as a list of operations.
                  properties:
                    patch:
                      description: The operations, in order.
                      items:
                        description: One operation of RFC 6902.
                        properties:
                          from:
                            description: A JSON pointer to what move and copy take.
                            type: string
                          op:
                            description: What to do.
                            enum:
                            - test
                            - remove
                            - add
                            - replace
                            - move
                            - copy
                            type: string
                          path:
                            description: A JSON pointer to the place to do it.
                            type: string
                          value:
                            description: The operand of add, replace and test.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                      type: array
                    target:
                      description: The objects to change.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  - target
                  type: object
                type: array
              patchesStrategicMerge:
                description: Strategic merge patches, from v1beta1 and v1beta2. Prefer
                  patches.
                items:
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              path:
                description: The folder to build; by default the source's root. Without
                  a kustomization file, all YAML below it is taken.
                type: string
              postBuild:
                description: Variables to substitute in the built objects.
                properties:
                  substitute:
                    additionalProperties:
                      type: string
                    description: Variables by name. They override those of substituteFrom.
                    type: object
                  substituteFrom:
                    description: Objects whose keys are variables. Later ones override
                      earlier ones.
                    items:
                      description: A ConfigMap or Secret of variables, in the same
                        namespace.
                      properties:
                        kind:
                          description: Its kind.
                          enum:
                          - Secret
                          - ConfigMap
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          default: false
                          description: Whether it may be missing.
                          type: boolean
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  substituteStrategy:
                    description: WithVariables, the default, leaves expressions alone
                      when no variable is defined; Always does not.
                    enum:
                    - WithVariables
                    - Always
                    type: string
                type: object
              prune:
                description: Whether to delete objects that have left the source.
                type: boolean
              retryInterval:
                description: The time until the next run after a failure; by default
                  the interval.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              serviceAccountName:
                description: The ServiceAccount, in this namespace, whose rights are
                  used.
                type: string
              sourceRef:
                description: Where the files come from.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all runs until it is unset.
                type: boolean
              targetNamespace:
                description: The namespace for all namespaced objects, in place of
                  their own.
                maxLength: 63
                minLength: 1
                type: string
              timeout:
                description: The time allowed for applying and for health checks;
                  by default the interval less 30s, and never under 30s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              validation:
                description: 'From v1beta1 and v1beta2. Has no effect: the API server
                  always validates.'
                enum:
                - none
                - client
                - server
                type: string
              wait:
                description: Whether every applied object must be healthy for this
                  resource to be ready. It overrides healthChecks.
                type: boolean
            required:
            - sourceRef
            - interval
            - prune
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest runs.
            properties:
              conditions:
                description: Ready, Healthy, Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              history:
                description: Recent runs, newest first.
                items:
                  description: The runs that had the same objects and the same outcome.
                  properties:
                    digest:
                      description: The digest of the built objects.
                      type: string
                    firstReconciled:
                      description: When the first of these runs was.
                      format: date-time
                      type: string
                    lastReconciled:
                      description: When the latest was.
                      format: date-time
                      type: string
                    lastReconciledDuration:
                      description: How long the latest took.
                      type: string
                    lastReconciledStatus:
                      description: The reason of the Ready condition after it.
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Further facts, such as the revision.
                      type: object
                    totalReconciliations:
                      description: How many there were.
                      format: int64
                      type: integer
                  required:
                  - digest
                  - firstReconciled
                  - lastReconciled
                  - lastReconciledDuration
                  - lastReconciledStatus
                  - totalReconciliations
                  type: object
                type: array
              inventory:
                description: The objects applied.
                properties:
                  entries:
                    description: One entry an object.
                    items:
                      description: One applied object.
                      properties:
                        id:
                          description: Namespace, name, group and kind, joined by
                            underscores.
                          type: string
                        v:
                          description: The API version, without the group.
                          type: string
                      required:
                      - id
                      - v
                      type: object
                    type: array
                required:
                - entries
                type: object
              lastAppliedOriginRevision:
                description: The revision that the applied artifact was itself made
                  from.
                type: string
              lastAppliedRevision:
                description: The source revision of the latest run that succeeded.
                type: string
              lastAttemptedRevision:
                description: The source revision of the latest run.
                type: string
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first run.
                format: int64
                type: integer
              snapshot:
                description: The v1beta1 forerunner of the inventory. Kept, but never
                  written.
                properties:
                  checksum:
                    description: The checksum of the built objects.
                    type: string
                  entries:
                    description: One entry a namespace.
                    items:
                      description: The kinds applied in one namespace.
                      properties:
                        kinds:
                          additionalProperties:
                            type: string
                          description: The kinds.
                          type: object
                        namespace:
                          description: The namespace; absent for cluster-scoped objects.
                          type: string
                      required:
                      - kinds
                      type: object
                    type: array
                required:
                - checksum
                - entries
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A folder of a source, to be built with kustomize and kept applied.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A folder of a source, to be built with kustomize and kept
              applied.
            properties:
              buildMetadata:
                description: The annotations about an object's origin that kustomize
                  adds.
                items:
                  enum:
                  - originAnnotations
                  - transformerAnnotations
                  type: string
                type: array
              commonMetadata:
                description: Labels and annotations for every object.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              components:
                description: Folders of kustomize components to add, relative to the
                  path.
                items:
                  type: string
                type: array
              decryption:
                description: How to decrypt encrypted files.
                properties:
                  provider:
                    description: The format of the encrypted files.
                    enum:
                    - sops
                    type: string
                  secretRef:
                    description: The Secret that holds the keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  serviceAccountName:
                    description: The ServiceAccount whose cloud identity may use a
                      key service.
                    type: string
                required:
                - provider
                type: object
              deletionPolicy:
                description: What happens to the objects when this resource is deleted.
                  MirrorPrune, the default, deletes them if prune is set.
                enum:
                - MirrorPrune
                - Delete
                - WaitForTermination
                - Orphan
                type: string
              dependsOn:
                description: The Kustomizations that must be ready before this one
                  is applied.
                items:
                  description: A Kustomization to wait for.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace; by default that of the dependent.
                      type: string
                    readyExpr:
                      description: A CEL expression over `dep` and `self` that replaces
                        the usual test of readiness.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              force:
                default: false
                description: Whether to recreate an object whose change touches an
                  immutable field.
                type: boolean
              healthCheckExprs:
                description: Rules that judge the health of custom kinds.
                items:
                  description: CEL expressions that judge objects of one kind. They
                    are tried in the order inProgress, failed, current.
                  properties:
                    apiVersion:
                      description: The objects' group and version.
                      type: string
                    current:
                      description: True when an object is healthy.
                      type: string
                    failed:
                      description: True when an object has failed.
                      type: string
                    inProgress:
                      description: True while an object is still changing.
                      type: string
                    kind:
                      description: The objects' kind; by default every kind of the
                        group.
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              healthChecks:
                description: The objects that must be healthy for this resource to
                  be ready.
                items:
                  description: An object of any kind.
                  properties:
                    apiVersion:
                      description: The object's group and version.
                      type: string
                    kind:
                      description: The object's kind.
                      type: string
                    name:
                      description: The object's name.
                      type: string
                    namespace:
                      description: The object's namespace, if it has one.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              ignore:
                description: Fields that others may change without being corrected.
                items:
                  description: Fields that are left as they are in the cluster.
                  properties:
                    paths:
                      description: JSON pointers to the fields.
                      items:
                        type: string
                      type: array
                    target:
                      description: The objects concerned; by default all.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - paths
                  type: object
                type: array
              ignoreMissingComponents:
                description: Whether to pass over components that do not exist.
                type: boolean
              images:
                description: Changes to container images.
                items:
                  description: A change to every container image of one name.
                  properties:
                    digest:
                      description: The digest to pin.
                      type: string
                    name:
                      description: The image to look for, without a tag.
                      type: string
                    newName:
                      description: The name to put in its place.
                      type: string
                    newTag:
                      description: The tag to set.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              interval:
                description: The longest time between two runs.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: Another cluster to apply to.
                properties:
                  configMapRef:
                    description: A ConfigMap that describes the cluster and the identity
                      to use.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either secretRef or configMapRef
                  rule: has(self.configMapRef) != has(self.secretRef)
              namePrefix:
                description: Text to put before each object's name.
                maxLength: 200
                minLength: 1
                type: string
              nameSuffix:
                description: Text to put after each object's name.
                maxLength: 200
                minLength: 1
                type: string
              patches:
                description: Patches to apply after those of the kustomization file.
                items:
                  description: A patch and the objects it changes.
                  properties:
                    patch:
                      description: A strategic merge patch or a JSON patch, as YAML
                        or JSON text.
                      type: string
                    target:
                      description: The objects to change; by default the one that
                        the patch names.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
              patchesJson6902:
                description: JSON patches, from v1beta1 and v1beta2. Prefer patches.
                items:
                  description: A JSON patch written as a list of operations.
                  properties:
                    patch:
                      description: The operations, in order.
                      items:
                        description: One operation of RFC 6902.
                        properties:
                          from:
                            description: A JSON pointer to what move and copy take.
                            type: string
                          op:
                            description: What to do.
                            enum:
                            - test
                            - remove
                            - add
                            - replace
                            - move
                            - copy
                            type: string
                          path:
                            description: A JSON pointer to the place to do it.
                            type: string
                          value:
                            description: The operand of add, replace and test.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                      type: array
                    target:
                      description: The objects to change.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  - target
                  type: object
                type: array
              patchesStrategicMerge:
                description: Strategic merge patches, from v1beta1 and v1beta2. Prefer
                  patches.
                items:
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              path:
                description: The folder to build; by default the source's root. Without
                  a kustomization file, all YAML below it is taken.
                type: string
              postBuild:
                description: Variables to substitute in the built objects.
                properties:
                  substitute:
                    additionalProperties:
                      type: string
                    description: Variables by name. They override those of substituteFrom.
                    type: object
                  substituteFrom:
                    description: Objects whose keys are variables. Later ones override
                      earlier ones.
                    items:
                      description: A ConfigMap or Secret of variables, in the same
                        namespace.
                      properties:
                        kind:
                          description: Its kind.
                          enum:
                          - Secret
                          - ConfigMap
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          default: false
                          description: Whether it may be missing.
                          type: boolean
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  substituteStrategy:
                    description: WithVariables, the default, leaves expressions alone
                      when no variable is defined; Always does not.
                    enum:
                    - WithVariables
                    - Always
                    type: string
                type: object
              prune:
                description: Whether to delete objects that have left the source.
                type: boolean
              retryInterval:
                description: The time until the next run after a failure; by default
                  the interval.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              serviceAccountName:
                description: The ServiceAccount, in this namespace, whose rights are
                  used.
                type: string
              sourceRef:
                description: Where the files come from.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all runs until it is unset.
                type: boolean
              targetNamespace:
                description: The namespace for all namespaced objects, in place of
                  their own.
                maxLength: 63
                minLength: 1
                type: string
              timeout:
                description: The time allowed for applying and for health checks;
                  by default the interval less 30s, and never under 30s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              validation:
                description: 'From v1beta1 and v1beta2. Has no effect: the API server
                  always validates.'
                enum:
                - none
                - client
                - server
                type: string
              wait:
                description: Whether every applied object must be healthy for this
                  resource to be ready. It overrides healthChecks.
                type: boolean
            required:
            - sourceRef
            - interval
            - prune
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest runs.
            properties:
              conditions:
                description: Ready, Healthy, Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              history:
                description: Recent runs, newest first.
                items:
                  description: The runs that had the same objects and the same outcome.
                  properties:
                    digest:
                      description: The digest of the built objects.
                      type: string
                    firstReconciled:
                      description: When the first of these runs was.
                      format: date-time
                      type: string
                    lastReconciled:
                      description: When the latest was.
                      format: date-time
                      type: string
                    lastReconciledDuration:
                      description: How long the latest took.
                      type: string
                    lastReconciledStatus:
                      description: The reason of the Ready condition after it.
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Further facts, such as the revision.
                      type: object
                    totalReconciliations:
                      description: How many there were.
                      format: int64
                      type: integer
                  required:
                  - digest
                  - firstReconciled
                  - lastReconciled
                  - lastReconciledDuration
                  - lastReconciledStatus
                  - totalReconciliations
                  type: object
                type: array
              inventory:
                description: The objects applied.
                properties:
                  entries:
                    description: One entry an object.
                    items:
                      description: One applied object.
                      properties:
                        id:
                          description: Namespace, name, group and kind, joined by
                            underscores.
                          type: string
                        v:
                          description: The API version, without the group.
                          type: string
                      required:
                      - id
                      - v
                      type: object
                    type: array
                required:
                - entries
                type: object
              lastAppliedOriginRevision:
                description: The revision that the applied artifact was itself made
                  from.
                type: string
              lastAppliedRevision:
                description: The source revision of the latest run that succeeded.
                type: string
              lastAttemptedRevision:
                description: The source revision of the latest run.
                type: string
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first run.
                format: int64
                type: integer
              snapshot:
                description: The v1beta1 forerunner of the inventory. Kept, but never
                  written.
                properties:
                  checksum:
                    description: The checksum of the built objects.
                    type: string
                  entries:
                    description: One entry a namespace.
                    items:
                      description: The kinds applied in one namespace.
                      properties:
                        kinds:
                          additionalProperties:
                            type: string
                          description: The kinds.
                          type: object
                        namespace:
                          description: The namespace; absent for cluster-scoped objects.
                          type: string
                      required:
                      - kinds
                      type: object
                    type: array
                required:
                - checksum
                - entries
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A folder of a source, to be built with kustomize and kept applied.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A folder of a source, to be built with kustomize and kept
              applied.
            properties:
              buildMetadata:
                description: The annotations about an object's origin that kustomize
                  adds.
                items:
                  enum:
                  - originAnnotations
                  - transformerAnnotations
                  type: string
                type: array
              commonMetadata:
                description: Labels and annotations for every object.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              components:
                description: Folders of kustomize components to add, relative to the
                  path.
                items:
                  type: string
                type: array
              decryption:
                description: How to decrypt encrypted files.
                properties:
                  provider:
                    description: The format of the encrypted files.
                    enum:
                    - sops
                    type: string
                  secretRef:
                    description: The Secret that holds the keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  serviceAccountName:
                    description: The ServiceAccount whose cloud identity may use a
                      key service.
                    type: string
                required:
                - provider
                type: object
              deletionPolicy:
                description: What happens to the objects when this resource is deleted.
                  MirrorPrune, the default, deletes them if prune is set.
                enum:
                - MirrorPrune
                - Delete
                - WaitForTermination
                - Orphan
                type: string
              dependsOn:
                description: The Kustomizations that must be ready before this one
                  is applied.
                items:
                  description: A Kustomization to wait for.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace; by default that of the dependent.
                      type: string
                    readyExpr:
                      description: A CEL expression over `dep` and `self` that replaces
                        the usual test of readiness.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              force:
                default: false
                description: Whether to recreate an object whose change touches an
                  immutable field.
                type: boolean
              healthCheckExprs:
                description: Rules that judge the health of custom kinds.
                items:
                  description: CEL expressions that judge objects of one kind. They
                    are tried in the order inProgress, failed, current.
                  properties:
                    apiVersion:
                      description: The objects' group and version.
                      type: string
                    current:
                      description: True when an object is healthy.
                      type: string
                    failed:
                      description: True when an object has failed.
                      type: string
                    inProgress:
                      description: True while an object is still changing.
                      type: string
                    kind:
                      description: The objects' kind; by default every kind of the
                        group.
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              healthChecks:
                description: The objects that must be healthy for this resource to
                  be ready.
                items:
                  description: An object of any kind.
                  properties:
                    apiVersion:
                      description: The object's group and version.
                      type: string
                    kind:
                      description: The object's kind.
                      type: string
                    name:
                      description: The object's name.
                      type: string
                    namespace:
                      description: The object's namespace, if it has one.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              ignore:
                description: Fields that others may change without being corrected.
                items:
                  description: Fields that are left as they are in the cluster.
                  properties:
                    paths:
                      description: JSON pointers to the fields.
                      items:
                        type: string
                      type: array
                    target:
                      description: The objects concerned; by default all.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - paths
                  type: object
                type: array
              ignoreMissingComponents:
                description: Whether to pass over components that do not exist.
                type: boolean
              images:
                description: Changes to container images.
                items:
                  description: A change to every container image of one name.
                  properties:
                    digest:
                      description: The digest to pin.
                      type: string
                    name:
                      description: The image to look for, without a tag.
                      type: string
                    newName:
                      description: The name to put in its place.
                      type: string
                    newTag:
                      description: The tag to set.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              interval:
                description: The longest time between two runs.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: Another cluster to apply to.
                properties:
                  configMapRef:
                    description: A ConfigMap that describes the cluster and the identity
                      to use.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either secretRef or configMapRef
                  rule: has(self.configMapRef) != has(self.secretRef)
              namePrefix:
                description: Text to put before each object's name.
                maxLength: 200
                minLength: 1
                type: string
              nameSuffix:
                description: Text to put after each object's name.
                maxLength: 200
                minLength: 1
                type: string
              patches:
                description: Patches to apply after those of the kustomization file.
                items:
                  description: A patch and the objects it changes.
                  properties:
                    patch:
                      description: A strategic merge patch or a JSON patch, as YAML
                        or JSON text.
                      type: string
                    target:
                      description: The objects to change; by default the one that
                        the patch names.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
              patchesJson6902:
                description: JSON patches, from v1beta1 and v1beta2. Prefer patches.
                items:
                  description: A JSON patch written as a list of operations.
                  properties:
                    patch:
                      description: The operations, in order.
                      items:
                        description: One operation of RFC 6902.
                        properties:
                          from:
                            description: A JSON pointer to what move and copy take.
                            type: string
                          op:
                            description: What to do.
                            enum:
                            - test
                            - remove
                            - add
                            - replace
                            - move
                            - copy
                            type: string
                          path:
                            description: A JSON pointer to the place to do it.
                            type: string
                          value:
                            description: The operand of add, replace and test.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                      type: array
                    target:
                      description: The objects to change.
                      properties:
                        annotationSelector:
                          description: A selector over annotations, in the syntax
                            of a label selector.
                          type: string
                        group:
                          description: A regular expression for the API group.
                          type: string
                        kind:
                          description: A regular expression for the kind.
                          type: string
                        labelSelector:
                          description: A selector over labels, in kubectl's syntax.
                          type: string
                        name:
                          description: A regular expression for the name.
                          type: string
                        namespace:
                          description: A regular expression for the namespace.
                          type: string
                        version:
                          description: A regular expression for the API version.
                          type: string
                      type: object
                  required:
                  - patch
                  - target
                  type: object
                type: array
              patchesStrategicMerge:
                description: Strategic merge patches, from v1beta1 and v1beta2. Prefer
                  patches.
                items:
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              path:
                description: The folder to build; by default the source's root. Without
                  a kustomization file, all YAML below it is taken.
                type: string
              postBuild:
                description: Variables to substitute in the built objects.
                properties:
                  substitute:
                    additionalProperties:
                      type: string
                    description: Variables by name. They override those of substituteFrom.
                    type: object
                  substituteFrom:
                    description: Objects whose keys are variables. Later ones override
                      earlier ones.
                    items:
                      description: A ConfigMap or Secret of variables, in the same
                        namespace.
                      properties:
                        kind:
                          description: Its kind.
                          enum:
                          - Secret
                          - ConfigMap
                          type: string
                        name:
                          description: Its name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          default: false
                          description: Whether it may be missing.
                          type: boolean
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  substituteStrategy:
                    description: WithVariables, the default, leaves expressions alone
                      when no variable is defined; Always does not.
                    enum:
                    - WithVariables
                    - Always
                    type: string
                type: object
              prune:
                description: Whether to delete objects that have left the source.
                type: boolean
              retryInterval:
                description: The time until the next run after a failure; by default
                  the interval.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              serviceAccountName:
                description: The ServiceAccount, in this namespace, whose rights are
                  used.
                type: string
              sourceRef:
                description: Where the files come from.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all runs until it is unset.
                type: boolean
              targetNamespace:
                description: The namespace for all namespaced objects, in place of
                  their own.
                maxLength: 63
                minLength: 1
                type: string
              timeout:
                description: The time allowed for applying and for health checks;
                  by default the interval less 30s, and never under 30s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              validation:
                description: 'From v1beta1 and v1beta2. Has no effect: the API server
                  always validates.'
                enum:
                - none
                - client
                - server
                type: string
              wait:
                description: Whether every applied object must be healthy for this
                  resource to be ready. It overrides healthChecks.
                type: boolean
            required:
            - sourceRef
            - interval
            - prune
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest runs.
            properties:
              conditions:
                description: Ready, Healthy, Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              history:
                description: Recent runs, newest first.
                items:
                  description: The runs that had the same objects and the same outcome.
                  properties:
                    digest:
                      description: The digest of the built objects.
                      type: string
                    firstReconciled:
                      description: When the first of these runs was.
                      format: date-time
                      type: string
                    lastReconciled:
                      description: When the latest was.
                      format: date-time
                      type: string
                    lastReconciledDuration:
                      description: How long the latest took.
                      type: string
                    lastReconciledStatus:
                      description: The reason of the Ready condition after it.
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: Further facts, such as the revision.
                      type: object
                    totalReconciliations:
                      description: How many there were.
                      format: int64
                      type: integer
                  required:
                  - digest
                  - firstReconciled
                  - lastReconciled
                  - lastReconciledDuration
                  - lastReconciledStatus
                  - totalReconciliations
                  type: object
                type: array
              inventory:
                description: The objects applied.
                properties:
                  entries:
                    description: One entry an object.
                    items:
                      description: One applied object.
                      properties:
                        id:
                          description: Namespace, name, group and kind, joined by
                            underscores.
                          type: string
                        v:
                          description: The API version, without the group.
                          type: string
                      required:
                      - id
                      - v
                      type: object
                    type: array
                required:
                - entries
                type: object
              lastAppliedOriginRevision:
                description: The revision that the applied artifact was itself made
                  from.
                type: string
              lastAppliedRevision:
                description: The source revision of the latest run that succeeded.
                type: string
              lastAttemptedRevision:
                description: The source revision of the latest run.
                type: string
              lastHandledReconcileAt:
                description: The value of the requestedAt annotation that was last
                  acted on.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first run.
                format: int64
                type: integer
              snapshot:
                description: The v1beta1 forerunner of the inventory. Kept, but never
                  written.
                properties:
                  checksum:
                    description: The checksum of the built objects.
                    type: string
                  entries:
                    description: One entry a namespace.
                    items:
                      description: The kinds applied in one namespace.
                      properties:
                        kinds:
                          additionalProperties:
                            type: string
                          description: The kinds.
                          type: object
                        namespace:
                          description: The namespace; absent for cluster-scoped objects.
                          type: string
                      required:
                      - kinds
                      type: object
                    type: array
                required:
                - checksum
                - entries
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: helmreleases.helm.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: helm.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-appliers
    kind: HelmRelease
    listKind: HelmReleaseList
    plural: helmreleases
    shortNames:
    - hr
    singular: helmrelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v2
    schema:
      openAPIV3Schema:
        description: A Helm chart, to be installed and kept upgraded.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Helm chart, to be installed and kept upgraded.
            properties:
              chart:
                description: The chart, for which a HelmChart is made. Set this or
                  chartRef.
                properties:
                  metadata:
                    description: Its labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to set.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to set.
                        type: object
                    type: object
                  spec:
                    description: Its spec.
                    properties:
                      chart:
                        description: The chart's name in a HelmRepository, or its
                          path in another source.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      ignoreMissingValuesFiles:
                        description: Whether to pass over values files that do not
                          exist.
                        type: boolean
                      interval:
                        description: How often to look for a new version; by default
                          the release's interval.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                      reconcileStrategy:
                        description: 'What makes a new chart: a new version (ChartVersion,
                          the default) or any new revision of the source (Revision).'
                        enum:
                        - ChartVersion
                        - Revision
                        type: string
                      sourceRef:
                        description: Where the chart is. The HelmChart is made in
                          its namespace.
                        properties:
                          apiVersion:
                            description: 'Has no effect: the kind alone identifies
                              the API.'
                            type: string
                          kind:
                            description: The source's kind.
                            enum:
                            - HelmRepository
                            - GitRepository
                            - Bucket
                            type: string
                          name:
                            description: The source's name.
                            type: string
                          namespace:
                            description: The source's namespace; by default that of
                              the referring resource.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      valuesFile:
                        description: The older form of valuesFiles; it is merged first.
                        type: string
                      valuesFiles:
                        description: Files to merge, in order, in place of the chart's
                          values.yaml.
                        items:
                          type: string
                        type: array
                      verify:
                        description: The signature that a chart from an OCI registry
                          must have.
                        properties:
                          provider:
                            description: The tool that signed it; cosign by default.
                            enum:
                            - cosign
                            - notation
                            type: string
                          secretRef:
                            description: The Secret with the public keys.
                            properties:
                              name:
                                description: The object's name.
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                      version:
                        description: A version or a range; by default the newest.
                          It counts only for a HelmRepository.
                        type: string
                    required:
                    - chart
                    - sourceRef
                    type: object
                required:
                - spec
                type: object
              chartRef:
                description: A source that holds the chart. Set this or chart.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - OCIRepository
                    - HelmChart
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              commonMetadata:
                description: Labels and annotations for every object.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              dependsOn:
                description: The HelmReleases that must be ready before this one is
                  installed or upgraded.
                items:
                  description: A Kustomization to wait for.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace; by default that of the dependent.
                      type: string
                    readyExpr:
                      description: A CEL expression over `dep` and `self` that replaces
                        the usual test of readiness.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              driftDetection:
                description: What to do when an object no longer matches the release.
                properties:
                  ignore:
                    description: Fields whose changes are not drift.
                    items:
                      description: Fields that are left as they are in the cluster.
                      properties:
                        paths:
                          description: JSON pointers to the fields.
                          items:
                            type: string
                          type: array
                        target:
                          description: The objects concerned; by default all.
                          properties:
                            annotationSelector:
                              description: A selector over annotations, in the syntax
                                of a label selector.
                              type: string
                            group:
                              description: A regular expression for the API group.
                              type: string
                            kind:
                              description: A regular expression for the kind.
                              type: string
                            labelSelector:
                              description: A selector over labels, in kubectl's syntax.
                              type: string
                            name:
                              description: A regular expression for the name.
                              type: string
                            namespace:
                              description: A regular expression for the namespace.
                              type: string
                            version:
                              description: A regular expression for the API version.
                              type: string
                          type: object
                      required:
                      - paths
                      type: object
                    type: array
                  mode:
                    description: Repair it (enabled), report it (warn) or leave it
                      (disabled, the default).
                    enum:
                    - enabled
                    - warn
                    - disabled
                    type: string
                type: object
              healthCheckExprs:
                description: Rules that judge the health of custom kinds.
                items:
                  description: CEL expressions that judge objects of one kind. They
                    are tried in the order inProgress, failed, current.
                  properties:
                    apiVersion:
                      description: The objects' group and version.
                      type: string
                    current:
                      description: True when an object is healthy.
                      type: string
                    failed:
                      description: True when an object has failed.
                      type: string
                    inProgress:
                      description: True while an object is still changing.
                      type: string
                    kind:
                      description: The objects' kind; by default every kind of the
                        group.
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              install:
                description: How to install.
                properties:
                  crds:
                    description: What to do with the chart's crds folder; by default,
                      create those that are missing.
                    enum:
                    - Skip
                    - Create
                    - CreateReplace
                    type: string
                  createNamespace:
                    description: Whether to create the target namespace if it is missing.
                    type: boolean
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableOpenAPIValidation:
                    description: Whether to drop fields that the cluster does not
                      know, rather than fail.
                    type: boolean
                  disableSchemaValidation:
                    description: Whether to leave out the check of the values against
                      the chart's schema.
                    type: boolean
                  disableTakeOwnership:
                    description: Whether to fail on an object that exists and is not
                      part of the release, rather than adopt it.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  remediation:
                    description: How often to uninstall and try again after a failure.
                      If it is absent, retries go on, ever more slowly.
                    properties:
                      ignoreTestFailures:
                        description: Whether a failed test is no failure; by default
                          as test.ignoreFailures.
                        type: boolean
                      remediateLastFailure:
                        description: Whether to undo the last failure too; by default
                          only for an upgrade with retries.
                        type: boolean
                      retries:
                        description: How often to try again; a negative number means
                          for ever.
                        format: int64
                        type: integer
                    type: object
                  replace:
                    description: 'Has no effect: the name of an uninstalled release
                      can always be used again.'
                    type: boolean
                  serverSideApply:
                    description: If false, fields that the cluster does not know are
                      dropped, as by a client-side apply.
                    type: boolean
                  skipCRDs:
                    description: 'The older form of crds: Skip.'
                    type: boolean
                  strategy:
                    description: Whether a failure is remediated or only retried.
                    properties:
                      name:
                        description: Remediation, or another try with nothing undone.
                        enum:
                        - RemediateOnFailure
                        - RetryOnFailure
                        type: string
                      retryInterval:
                        description: The pause before that try; 5m by default.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              interval:
                description: The longest time between two runs.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: The cluster to deploy to, if not this one.
                properties:
                  configMapRef:
                    description: A ConfigMap that describes the cluster and the identity
                      to use.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either secretRef or configMapRef
                  rule: has(self.configMapRef) != has(self.secretRef)
              maxHistory:
                description: How many release records to keep; 5 by default, and 0
                  for all.
                format: uint32
                minimum: 0
                type: integer
              persistentClient:
                description: 'Has no effect: kinds that a hook defines are found either
                  way.'
                type: boolean
              postRenderStrategy:
                description: 'Whether post-renderers see the hooks: with the rest
                  (combined, the default), apart (separate) or not (nohooks).'
                enum:
                - nohooks
                - combined
                - separate
                type: string
              postRenderers:
                description: Changes to make to the chart's output, in order.
                items:
                  description: A change to the chart's output.
                  properties:
                    kustomize:
                      description: Edits by kustomize.
                      properties:
                        images:
                          description: Images to replace.
                          items:
                            description: A change to every container image of one
                              name.
                            properties:
                              digest:
                                description: The digest to pin.
                                type: string
                              name:
                                description: The image to look for, without a tag.
                                type: string
                              newName:
                                description: The name to put in its place.
                                type: string
                              newTag:
                                description: The tag to set.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        patches:
                          description: Strategic merge and JSON patches.
                          items:
                            description: A patch and the objects it changes.
                            properties:
                              patch:
                                description: A strategic merge patch or a JSON patch,
                                  as YAML or JSON text.
                                type: string
                              target:
                                description: The objects to change; by default the
                                  one that the patch names.
                                properties:
                                  annotationSelector:
                                    description: A selector over annotations, in the
                                      syntax of a label selector.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A selector over labels, in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            type: object
                          type: array
                        patchesJson6902:
                          description: An older form of patches.
                          items:
                            description: A JSON patch written as a list of operations.
                            properties:
                              patch:
                                description: The operations, in order.
                                items:
                                  description: One operation of RFC 6902.
                                  properties:
                                    from:
                                      description: A JSON pointer to what move and
                                        copy take.
                                      type: string
                                    op:
                                      description: What to do.
                                      enum:
                                      - test
                                      - remove
                                      - add
                                      - replace
                                      - move
                                      - copy
                                      type: string
                                    path:
                                      description: A JSON pointer to the place to
                                        do it.
                                      type: string
                                    value:
                                      description: The operand of add, replace and
                                        test.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - op
                                  - path
                                  type: object
                                type: array
                              target:
                                description: The objects to change.
                                properties:
                                  annotationSelector:
                                    description: A selector over annotations, in the
                                      syntax of a label selector.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A selector over labels, in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            - target
                            type: object
                          type: array
                        patchesStrategicMerge:
                          description: An older form of patches.
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                      type: object
                  type: object
                type: array
              releaseName:
                description: The release's name; by default this resource's, after
                  the target namespace if one is set.
                maxLength: 53
                minLength: 1
                type: string
              rollback:
                description: How to roll back.
                properties:
                  cleanupOnFail:
                    description: Whether to delete the objects that a failed rollback
                      created.
                    type: boolean
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  force:
                    description: Whether to remove fields that were added by hand,
                      as replacing the objects would.
                    type: boolean
                  recreate:
                    description: Has no effect, as in Helm 4.
                    type: boolean
                  serverSideApply:
                    description: If disabled, fields that the cluster does not know
                      are dropped, as by a client-side apply.
                    enum:
                    - enabled
                    - disabled
                    - auto
                    type: string
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              serviceAccountName:
                description: The ServiceAccount to act as.
                type: string
              storageNamespace:
                description: The namespace of Helm's release records; by default this
                  resource's.
                maxLength: 63
                minLength: 1
                type: string
              suspend:
                description: Stops all runs until it is unset.
                type: boolean
              targetNamespace:
                description: The release's namespace; by default this resource's.
                maxLength: 63
                minLength: 1
                type: string
              test:
                description: Whether and how to run the chart's tests.
                properties:
                  enable:
                    description: Whether to run them after each install and upgrade.
                    type: boolean
                  filters:
                    description: Which tests to run; by default all.
                    items:
                      description: A test to run, or not to run.
                      properties:
                        exclude:
                          description: Whether to leave it out.
                          type: boolean
                        name:
                          description: The test's name.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  ignoreFailures:
                    description: Whether the release is ready even if one fails.
                    type: boolean
                  timeout:
                    description: The time allowed for each test; by default the release's
                      timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              timeout:
                description: The time allowed for each hook, and for the objects to
                  become healthy; 5m by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              uninstall:
                description: How to uninstall.
                properties:
                  deletionPropagation:
                    description: What becomes of the dependents of each deleted object;
                      background by default.
                    enum:
                    - background
                    - foreground
                    - orphan
                    type: string
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  keepHistory:
                    description: Whether to keep the release's records.
                    type: boolean
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              upgrade:
                description: How to upgrade.
                properties:
                  chartNameChangeStrategy:
                    description: 'What a new chart name means: a new release (Reinstall,
                      the default) or an upgrade (InPlaceUpdate).'
                    enum:
                    - InPlaceUpdate
                    - Reinstall
                    type: string
                  cleanupOnFail:
                    description: Whether to delete the objects that a failed upgrade
                      created.
                    type: boolean
                  crds:
                    description: What to do with the chart's crds folder; by default,
                      create those that are missing.
                    enum:
                    - Skip
                    - Create
                    - CreateReplace
                    type: string
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableOpenAPIValidation:
                    description: Whether to drop fields that the cluster does not
                      know, rather than fail.
                    type: boolean
                  disableSchemaValidation:
                    description: Whether to leave out the check of the values against
                      the chart's schema.
                    type: boolean
                  disableTakeOwnership:
                    description: Whether to fail on an object that exists and is not
                      part of the release, rather than adopt it.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  force:
                    description: Whether to remove fields that were added by hand,
                      as replacing the objects would.
                    type: boolean
                  preserveValues:
                    description: Whether the last release's values stay in force beneath
                      the new ones.
                    type: boolean
                  remediation:
                    description: How often to undo a failed upgrade and try again.
                      If it is absent, retries go on, ever more slowly.
                    properties:
                      ignoreTestFailures:
                        description: Whether a failed test is no failure; by default
                          as test.ignoreFailures.
                        type: boolean
                      remediateLastFailure:
                        description: Whether to undo the last failure too; by default
                          only for an upgrade with retries.
                        type: boolean
                      retries:
                        description: How often to try again; a negative number means
                          for ever.
                        format: int64
                        type: integer
                      strategy:
                        description: How to undo it; rollback by default.
                        enum:
                        - rollback
                        - uninstall
                        type: string
                    type: object
                  serverSideApply:
                    description: If disabled, fields that the cluster does not know
                      are dropped, as by a client-side apply.
                    enum:
                    - enabled
                    - disabled
                    - auto
                    type: string
                  strategy:
                    description: Whether a failure is remediated or only retried.
                    properties:
                      name:
                        description: Remediation, or another try with nothing undone.
                        enum:
                        - RemediateOnFailure
                        - RetryOnFailure
                        type: string
                      retryInterval:
                        description: The pause before that try; 5m by default.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              values:
                description: Values for the chart. They win over valuesFrom.
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Secrets and ConfigMaps with values; later ones win.
                items:
                  description: One key of a Secret or ConfigMap in the same namespace.
                  properties:
                    kind:
                      description: The object's kind.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    literal:
                      description: Whether the text for targetPath is one string,
                        whatever commas and brackets it has.
                      type: boolean
                    name:
                      description: The object's name.
                      type: string
                    optional:
                      description: Whether the object or the key may be absent.
                      type: boolean
                    targetPath:
                      description: Where to put the key's text, written as for --set.
                        Without it, the text is a values file.
                      type: string
                    valuesKey:
                      description: The key to read; values.yaml by default.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              waitStrategy:
                description: 'Has no effect: health is judged by the same rules under
                  both names.'
                properties:
                  name:
                    description: The name of the way.
                    enum:
                    - poller
                    - legacy
                    type: string
                required:
                - name
                type: object
            required:
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the controller last did and found.
            properties:
              conditions:
                description: The state of the release.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              failures:
                description: How many actions have changed something and failed since
                  the spec, chart or values last changed.
                format: int64
                type: integer
              helmChart:
                description: The HelmChart made for this resource, as namespace/name.
                type: string
              history:
                description: The newest revisions of the release, newest first.
                items:
                  description: One revision of the release.
                  properties:
                    action:
                      description: The action that made it.
                      type: string
                    apiVersion:
                      description: Set by Flux on a digest that it can check.
                      type: string
                    appVersion:
                      description: The version of the chart's application.
                      type: string
                    chartName:
                      description: The chart's name.
                      type: string
                    chartVersion:
                      description: The chart's version.
                      type: string
                    configDigest:
                      description: The digest of the values.
                      type: string
                    deleted:
                      description: When the release was uninstalled.
                      format: date-time
                      type: string
                    digest:
                      description: The digest of the record.
                      type: string
                    firstDeployed:
                      description: When the release was installed.
                      format: date-time
                      type: string
                    lastDeployed:
                      description: When this revision was made.
                      format: date-time
                      type: string
                    name:
                      description: The release's name.
                      type: string
                    namespace:
                      description: The release's namespace.
                      type: string
                    ociDigest:
                      description: The digest of the chart's artifact, if it has one
                        of its own.
                      type: string
                    status:
                      description: Helm's word for its state.
                      type: string
                    testHooks:
                      additionalProperties:
                        description: The last run of one test.
                        properties:
                          lastCompleted:
                            description: When it ended.
                            format: date-time
                            type: string
                          lastStarted:
                            description: When it began.
                            format: date-time
                            type: string
                          phase:
                            description: How it ended.
                            type: string
                        type: object
                      description: Its tests by name, once they have been run.
                      type: object
                    version:
                      description: The revision's number.
                      format: uint32
                      minimum: 0
                      type: integer
                  type: object
                type: array
              installFailures:
                description: How many of those were installs.
                format: int64
                type: integer
              inventory:
                description: The release's objects.
                properties:
                  entries:
                    description: One entry an object.
                    items:
                      description: One applied object.
                      properties:
                        id:
                          description: Namespace, name, group and kind, joined by
                            underscores.
                          type: string
                        v:
                          description: The API version, without the group.
                          type: string
                      required:
                      - id
                      - v
                      type: object
                    type: array
                required:
                - entries
                type: object
              lastAppliedRevision:
                description: The version of the chart that was last released.
                type: string
              lastAttemptedConfigDigest:
                description: The digest of the values that were last tried.
                type: string
              lastAttemptedGeneration:
                description: The generation that was last tried.
                format: int64
                type: integer
              lastAttemptedReleaseAction:
                description: Whether an install or an upgrade was last tried.
                enum:
                - install
                - upgrade
                type: string
              lastAttemptedReleaseActionDuration:
                description: How long that took.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              lastAttemptedRevision:
                description: The version of the chart that was last tried.
                type: string
              lastAttemptedRevisionDigest:
                description: The digest of that chart's artifact, if it has one of
                  its own.
                type: string
              lastAttemptedValuesChecksum:
                description: Written by old controllers, and removed.
                type: string
              lastHandledForceAt:
                description: The last request for a forced upgrade that was handled.
                type: string
              lastHandledReconcileAt:
                description: The last request for a run that was handled.
                type: string
              lastHandledResetAt:
                description: The last request to reset the failure counts that was
                  handled.
                type: string
              lastReleaseRevision:
                description: The number of the release's newest revision.
                format: uint32
                minimum: 0
                type: integer
              observedCommonMetadataDigest:
                description: The digest of the common metadata that was last released.
                type: string
              observedGeneration:
                description: The generation that was last released, or given up on.
                format: int64
                type: integer
              observedPostRenderersDigest:
                description: The digest of the post-renderers that were last released.
                type: string
              storageNamespace:
                description: The namespace of the release's records.
                type: string
              upgradeFailures:
                description: How many of those were upgrades.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v2beta2
    schema:
      openAPIV3Schema:
        description: A Helm chart, to be installed and kept upgraded.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Helm chart, to be installed and kept upgraded.
            properties:
              chart:
                description: The chart, for which a HelmChart is made. Set this or
                  chartRef.
                properties:
                  metadata:
                    description: Its labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to set.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to set.
                        type: object
                    type: object
                  spec:
                    description: Its spec.
                    properties:
                      chart:
                        description: The chart's name in a HelmRepository, or its
                          path in another source.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      ignoreMissingValuesFiles:
                        description: Whether to pass over values files that do not
                          exist.
                        type: boolean
                      interval:
                        description: How often to look for a new version; by default
                          the release's interval.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                      reconcileStrategy:
                        description: 'What makes a new chart: a new version (ChartVersion,
                          the default) or any new revision of the source (Revision).'
                        enum:
                        - ChartVersion
                        - Revision
                        type: string
                      sourceRef:
                        description: Where the chart is. The HelmChart is made in
                          its namespace.
                        properties:
                          apiVersion:
                            description: 'Has no effect: the kind alone identifies
                              the API.'
                            type: string
                          kind:
                            description: The source's kind.
                            enum:
                            - HelmRepository
                            - GitRepository
                            - Bucket
                            type: string
                          name:
                            description: The source's name.
                            type: string
                          namespace:
                            description: The source's namespace; by default that of
                              the referring resource.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      valuesFile:
                        description: The older form of valuesFiles; it is merged first.
                        type: string
                      valuesFiles:
                        description: Files to merge, in order, in place of the chart's
                          values.yaml.
                        items:
                          type: string
                        type: array
                      verify:
                        description: The signature that a chart from an OCI registry
                          must have.
                        properties:
                          provider:
                            description: The tool that signed it; cosign by default.
                            enum:
                            - cosign
                            - notation
                            type: string
                          secretRef:
                            description: The Secret with the public keys.
                            properties:
                              name:
                                description: The object's name.
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                      version:
                        description: A version or a range; by default the newest.
                          It counts only for a HelmRepository.
                        type: string
                    required:
                    - chart
                    - sourceRef
                    type: object
                required:
                - spec
                type: object
              chartRef:
                description: A source that holds the chart. Set this or chart.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - OCIRepository
                    - HelmChart
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              commonMetadata:
                description: Labels and annotations for every object.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              dependsOn:
                description: The HelmReleases that must be ready before this one is
                  installed or upgraded.
                items:
                  description: A Kustomization to wait for.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace; by default that of the dependent.
                      type: string
                    readyExpr:
                      description: A CEL expression over `dep` and `self` that replaces
                        the usual test of readiness.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              driftDetection:
                description: What to do when an object no longer matches the release.
                properties:
                  ignore:
                    description: Fields whose changes are not drift.
                    items:
                      description: Fields that are left as they are in the cluster.
                      properties:
                        paths:
                          description: JSON pointers to the fields.
                          items:
                            type: string
                          type: array
                        target:
                          description: The objects concerned; by default all.
                          properties:
                            annotationSelector:
                              description: A selector over annotations, in the syntax
                                of a label selector.
                              type: string
                            group:
                              description: A regular expression for the API group.
                              type: string
                            kind:
                              description: A regular expression for the kind.
                              type: string
                            labelSelector:
                              description: A selector over labels, in kubectl's syntax.
                              type: string
                            name:
                              description: A regular expression for the name.
                              type: string
                            namespace:
                              description: A regular expression for the namespace.
                              type: string
                            version:
                              description: A regular expression for the API version.
                              type: string
                          type: object
                      required:
                      - paths
                      type: object
                    type: array
                  mode:
                    description: Repair it (enabled), report it (warn) or leave it
                      (disabled, the default).
                    enum:
                    - enabled
                    - warn
                    - disabled
                    type: string
                type: object
              healthCheckExprs:
                description: Rules that judge the health of custom kinds.
                items:
                  description: CEL expressions that judge objects of one kind. They
                    are tried in the order inProgress, failed, current.
                  properties:
                    apiVersion:
                      description: The objects' group and version.
                      type: string
                    current:
                      description: True when an object is healthy.
                      type: string
                    failed:
                      description: True when an object has failed.
                      type: string
                    inProgress:
                      description: True while an object is still changing.
                      type: string
                    kind:
                      description: The objects' kind; by default every kind of the
                        group.
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              install:
                description: How to install.
                properties:
                  crds:
                    description: What to do with the chart's crds folder; by default,
                      create those that are missing.
                    enum:
                    - Skip
                    - Create
                    - CreateReplace
                    type: string
                  createNamespace:
                    description: Whether to create the target namespace if it is missing.
                    type: boolean
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableOpenAPIValidation:
                    description: Whether to drop fields that the cluster does not
                      know, rather than fail.
                    type: boolean
                  disableSchemaValidation:
                    description: Whether to leave out the check of the values against
                      the chart's schema.
                    type: boolean
                  disableTakeOwnership:
                    description: Whether to fail on an object that exists and is not
                      part of the release, rather than adopt it.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  remediation:
                    description: How often to uninstall and try again after a failure.
                      If it is absent, retries go on, ever more slowly.
                    properties:
                      ignoreTestFailures:
                        description: Whether a failed test is no failure; by default
                          as test.ignoreFailures.
                        type: boolean
                      remediateLastFailure:
                        description: Whether to undo the last failure too; by default
                          only for an upgrade with retries.
                        type: boolean
                      retries:
                        description: How often to try again; a negative number means
                          for ever.
                        format: int64
                        type: integer
                    type: object
                  replace:
                    description: 'Has no effect: the name of an uninstalled release
                      can always be used again.'
                    type: boolean
                  serverSideApply:
                    description: If false, fields that the cluster does not know are
                      dropped, as by a client-side apply.
                    type: boolean
                  skipCRDs:
                    description: 'The older form of crds: Skip.'
                    type: boolean
                  strategy:
                    description: Whether a failure is remediated or only retried.
                    properties:
                      name:
                        description: Remediation, or another try with nothing undone.
                        enum:
                        - RemediateOnFailure
                        - RetryOnFailure
                        type: string
                      retryInterval:
                        description: The pause before that try; 5m by default.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              interval:
                description: The longest time between two runs.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: The cluster to deploy to, if not this one.
                properties:
                  configMapRef:
                    description: A ConfigMap that describes the cluster and the identity
                      to use.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either secretRef or configMapRef
                  rule: has(self.configMapRef) != has(self.secretRef)
              maxHistory:
                description: How many release records to keep; 5 by default, and 0
                  for all.
                format: uint32
                minimum: 0
                type: integer
              persistentClient:
                description: 'Has no effect: kinds that a hook defines are found either
                  way.'
                type: boolean
              postRenderStrategy:
                description: 'Whether post-renderers see the hooks: with the rest
                  (combined, the default), apart (separate) or not (nohooks).'
                enum:
                - nohooks
                - combined
                - separate
                type: string
              postRenderers:
                description: Changes to make to the chart's output, in order.
                items:
                  description: A change to the chart's output.
                  properties:
                    kustomize:
                      description: Edits by kustomize.
                      properties:
                        images:
                          description: Images to replace.
                          items:
                            description: A change to every container image of one
                              name.
                            properties:
                              digest:
                                description: The digest to pin.
                                type: string
                              name:
                                description: The image to look for, without a tag.
                                type: string
                              newName:
                                description: The name to put in its place.
                                type: string
                              newTag:
                                description: The tag to set.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        patches:
                          description: Strategic merge and JSON patches.
                          items:
                            description: A patch and the objects it changes.
                            properties:
                              patch:
                                description: A strategic merge patch or a JSON patch,
                                  as YAML or JSON text.
                                type: string
                              target:
                                description: The objects to change; by default the
                                  one that the patch names.
                                properties:
                                  annotationSelector:
                                    description: A selector over annotations, in the
                                      syntax of a label selector.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A selector over labels, in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            type: object
                          type: array
                        patchesJson6902:
                          description: An older form of patches.
                          items:
                            description: A JSON patch written as a list of operations.
                            properties:
                              patch:
                                description: The operations, in order.
                                items:
                                  description: One operation of RFC 6902.
                                  properties:
                                    from:
                                      description: A JSON pointer to what move and
                                        copy take.
                                      type: string
                                    op:
                                      description: What to do.
                                      enum:
                                      - test
                                      - remove
                                      - add
                                      - replace
                                      - move
                                      - copy
                                      type: string
                                    path:
                                      description: A JSON pointer to the place to
                                        do it.
                                      type: string
                                    value:
                                      description: The operand of add, replace and
                                        test.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - op
                                  - path
                                  type: object
                                type: array
                              target:
                                description: The objects to change.
                                properties:
                                  annotationSelector:
                                    description: A selector over annotations, in the
                                      syntax of a label selector.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A selector over labels, in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            - target
                            type: object
                          type: array
                        patchesStrategicMerge:
                          description: An older form of patches.
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                      type: object
                  type: object
                type: array
              releaseName:
                description: The release's name; by default this resource's, after
                  the target namespace if one is set.
                maxLength: 53
                minLength: 1
                type: string
              rollback:
                description: How to roll back.
                properties:
                  cleanupOnFail:
                    description: Whether to delete the objects that a failed rollback
                      created.
                    type: boolean
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  force:
                    description: Whether to remove fields that were added by hand,
                      as replacing the objects would.
                    type: boolean
                  recreate:
                    description: Has no effect, as in Helm 4.
                    type: boolean
                  serverSideApply:
                    description: If disabled, fields that the cluster does not know
                      are dropped, as by a client-side apply.
                    enum:
                    - enabled
                    - disabled
                    - auto
                    type: string
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              serviceAccountName:
                description: The ServiceAccount to act as.
                type: string
              storageNamespace:
                description: The namespace of Helm's release records; by default this
                  resource's.
                maxLength: 63
                minLength: 1
                type: string
              suspend:
                description: Stops all runs until it is unset.
                type: boolean
              targetNamespace:
                description: The release's namespace; by default this resource's.
                maxLength: 63
                minLength: 1
                type: string
              test:
                description: Whether and how to run the chart's tests.
                properties:
                  enable:
                    description: Whether to run them after each install and upgrade.
                    type: boolean
                  filters:
                    description: Which tests to run; by default all.
                    items:
                      description: A test to run, or not to run.
                      properties:
                        exclude:
                          description: Whether to leave it out.
                          type: boolean
                        name:
                          description: The test's name.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  ignoreFailures:
                    description: Whether the release is ready even if one fails.
                    type: boolean
                  timeout:
                    description: The time allowed for each test; by default the release's
                      timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              timeout:
                description: The time allowed for each hook, and for the objects to
                  become healthy; 5m by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              uninstall:
                description: How to uninstall.
                properties:
                  deletionPropagation:
                    description: What becomes of the dependents of each deleted object;
                      background by default.
                    enum:
                    - background
                    - foreground
                    - orphan
                    type: string
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  keepHistory:
                    description: Whether to keep the release's records.
                    type: boolean
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              upgrade:
                description: How to upgrade.
                properties:
                  chartNameChangeStrategy:
                    description: 'What a new chart name means: a new release (Reinstall,
                      the default) or an upgrade (InPlaceUpdate).'
                    enum:
                    - InPlaceUpdate
                    - Reinstall
                    type: string
                  cleanupOnFail:
                    description: Whether to delete the objects that a failed upgrade
                      created.
                    type: boolean
                  crds:
                    description: What to do with the chart's crds folder; by default,
                      create those that are missing.
                    enum:
                    - Skip
                    - Create
                    - CreateReplace
                    type: string
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableOpenAPIValidation:
                    description: Whether to drop fields that the cluster does not
                      know, rather than fail.
                    type: boolean
                  disableSchemaValidation:
                    description: Whether to leave out the check of the values against
                      the chart's schema.
                    type: boolean
                  disableTakeOwnership:
                    description: Whether to fail on an object that exists and is not
                      part of the release, rather than adopt it.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  force:
                    description: Whether to remove fields that were added by hand,
                      as replacing the objects would.
                    type: boolean
                  preserveValues:
                    description: Whether the last release's values stay in force beneath
                      the new ones.
                    type: boolean
                  remediation:
                    description: How often to undo a failed upgrade and try again.
                      If it is absent, retries go on, ever more slowly.
                    properties:
                      ignoreTestFailures:
                        description: Whether a failed test is no failure; by default
                          as test.ignoreFailures.
                        type: boolean
                      remediateLastFailure:
                        description: Whether to undo the last failure too; by default
                          only for an upgrade with retries.
                        type: boolean
                      retries:
                        description: How often to try again; a negative number means
                          for ever.
                        format: int64
                        type: integer
                      strategy:
                        description: How to undo it; rollback by default.
                        enum:
                        - rollback
                        - uninstall
                        type: string
                    type: object
                  serverSideApply:
                    description: If disabled, fields that the cluster does not know
                      are dropped, as by a client-side apply.
                    enum:
                    - enabled
                    - disabled
                    - auto
                    type: string
                  strategy:
                    description: Whether a failure is remediated or only retried.
                    properties:
                      name:
                        description: Remediation, or another try with nothing undone.
                        enum:
                        - RemediateOnFailure
                        - RetryOnFailure
                        type: string
                      retryInterval:
                        description: The pause before that try; 5m by default.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              values:
                description: Values for the chart. They win over valuesFrom.
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Secrets and ConfigMaps with values; later ones win.
                items:
                  description: One key of a Secret or ConfigMap in the same namespace.
                  properties:
                    kind:
                      description: The object's kind.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    literal:
                      description: Whether the text for targetPath is one string,
                        whatever commas and brackets it has.
                      type: boolean
                    name:
                      description: The object's name.
                      type: string
                    optional:
                      description: Whether the object or the key may be absent.
                      type: boolean
                    targetPath:
                      description: Where to put the key's text, written as for --set.
                        Without it, the text is a values file.
                      type: string
                    valuesKey:
                      description: The key to read; values.yaml by default.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              waitStrategy:
                description: 'Has no effect: health is judged by the same rules under
                  both names.'
                properties:
                  name:
                    description: The name of the way.
                    enum:
                    - poller
                    - legacy
                    type: string
                required:
                - name
                type: object
            required:
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the controller last did and found.
            properties:
              conditions:
                description: The state of the release.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              failures:
                description: How many actions have changed something and failed since
                  the spec, chart or values last changed.
                format: int64
                type: integer
              helmChart:
                description: The HelmChart made for this resource, as namespace/name.
                type: string
              history:
                description: The newest revisions of the release, newest first.
                items:
                  description: One revision of the release.
                  properties:
                    action:
                      description: The action that made it.
                      type: string
                    apiVersion:
                      description: Set by Flux on a digest that it can check.
                      type: string
                    appVersion:
                      description: The version of the chart's application.
                      type: string
                    chartName:
                      description: The chart's name.
                      type: string
                    chartVersion:
                      description: The chart's version.
                      type: string
                    configDigest:
                      description: The digest of the values.
                      type: string
                    deleted:
                      description: When the release was uninstalled.
                      format: date-time
                      type: string
                    digest:
                      description: The digest of the record.
                      type: string
                    firstDeployed:
                      description: When the release was installed.
                      format: date-time
                      type: string
                    lastDeployed:
                      description: When this revision was made.
                      format: date-time
                      type: string
                    name:
                      description: The release's name.
                      type: string
                    namespace:
                      description: The release's namespace.
                      type: string
                    ociDigest:
                      description: The digest of the chart's artifact, if it has one
                        of its own.
                      type: string
                    status:
                      description: Helm's word for its state.
                      type: string
                    testHooks:
                      additionalProperties:
                        description: The last run of one test.
                        properties:
                          lastCompleted:
                            description: When it ended.
                            format: date-time
                            type: string
                          lastStarted:
                            description: When it began.
                            format: date-time
                            type: string
                          phase:
                            description: How it ended.
                            type: string
                        type: object
                      description: Its tests by name, once they have been run.
                      type: object
                    version:
                      description: The revision's number.
                      format: uint32
                      minimum: 0
                      type: integer
                  type: object
                type: array
              installFailures:
                description: How many of those were installs.
                format: int64
                type: integer
              inventory:
                description: The release's objects.
                properties:
                  entries:
                    description: One entry an object.
                    items:
                      description: One applied object.
                      properties:
                        id:
                          description: Namespace, name, group and kind, joined by
                            underscores.
                          type: string
                        v:
                          description: The API version, without the group.
                          type: string
                      required:
                      - id
                      - v
                      type: object
                    type: array
                required:
                - entries
                type: object
              lastAppliedRevision:
                description: The version of the chart that was last released.
                type: string
              lastAttemptedConfigDigest:
                description: The digest of the values that were last tried.
                type: string
              lastAttemptedGeneration:
                description: The generation that was last tried.
                format: int64
                type: integer
              lastAttemptedReleaseAction:
                description: Whether an install or an upgrade was last tried.
                enum:
                - install
                - upgrade
                type: string
              lastAttemptedReleaseActionDuration:
                description: How long that took.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              lastAttemptedRevision:
                description: The version of the chart that was last tried.
                type: string
              lastAttemptedRevisionDigest:
                description: The digest of that chart's artifact, if it has one of
                  its own.
                type: string
              lastAttemptedValuesChecksum:
                description: Written by old controllers, and removed.
                type: string
              lastHandledForceAt:
                description: The last request for a forced upgrade that was handled.
                type: string
              lastHandledReconcileAt:
                description: The last request for a run that was handled.
                type: string
              lastHandledResetAt:
                description: The last request to reset the failure counts that was
                  handled.
                type: string
              lastReleaseRevision:
                description: The number of the release's newest revision.
                format: uint32
                minimum: 0
                type: integer
              observedCommonMetadataDigest:
                description: The digest of the common metadata that was last released.
                type: string
              observedGeneration:
                description: The generation that was last released, or given up on.
                format: int64
                type: integer
              observedPostRenderersDigest:
                description: The digest of the post-renderers that were last released.
                type: string
              storageNamespace:
                description: The namespace of the release's records.
                type: string
              upgradeFailures:
                description: How many of those were upgrades.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v2beta1
    schema:
      openAPIV3Schema:
        description: A Helm chart, to be installed and kept upgraded.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A Helm chart, to be installed and kept upgraded.
            properties:
              chart:
                description: The chart, for which a HelmChart is made. Set this or
                  chartRef.
                properties:
                  metadata:
                    description: Its labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to set.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to set.
                        type: object
                    type: object
                  spec:
                    description: Its spec.
                    properties:
                      chart:
                        description: The chart's name in a HelmRepository, or its
                          path in another source.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      ignoreMissingValuesFiles:
                        description: Whether to pass over values files that do not
                          exist.
                        type: boolean
                      interval:
                        description: How often to look for a new version; by default
                          the release's interval.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                      reconcileStrategy:
                        description: 'What makes a new chart: a new version (ChartVersion,
                          the default) or any new revision of the source (Revision).'
                        enum:
                        - ChartVersion
                        - Revision
                        type: string
                      sourceRef:
                        description: Where the chart is. The HelmChart is made in
                          its namespace.
                        properties:
                          apiVersion:
                            description: 'Has no effect: the kind alone identifies
                              the API.'
                            type: string
                          kind:
                            description: The source's kind.
                            enum:
                            - HelmRepository
                            - GitRepository
                            - Bucket
                            type: string
                          name:
                            description: The source's name.
                            type: string
                          namespace:
                            description: The source's namespace; by default that of
                              the referring resource.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      valuesFile:
                        description: The older form of valuesFiles; it is merged first.
                        type: string
                      valuesFiles:
                        description: Files to merge, in order, in place of the chart's
                          values.yaml.
                        items:
                          type: string
                        type: array
                      verify:
                        description: The signature that a chart from an OCI registry
                          must have.
                        properties:
                          provider:
                            description: The tool that signed it; cosign by default.
                            enum:
                            - cosign
                            - notation
                            type: string
                          secretRef:
                            description: The Secret with the public keys.
                            properties:
                              name:
                                description: The object's name.
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                      version:
                        description: A version or a range; by default the newest.
                          It counts only for a HelmRepository.
                        type: string
                    required:
                    - chart
                    - sourceRef
                    type: object
                required:
                - spec
                type: object
              chartRef:
                description: A source that holds the chart. Set this or chart.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - OCIRepository
                    - HelmChart
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              commonMetadata:
                description: Labels and annotations for every object.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations to set.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels to set.
                    type: object
                type: object
              dependsOn:
                description: The HelmReleases that must be ready before this one is
                  installed or upgraded.
                items:
                  description: A Kustomization to wait for.
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace; by default that of the dependent.
                      type: string
                    readyExpr:
                      description: A CEL expression over `dep` and `self` that replaces
                        the usual test of readiness.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              driftDetection:
                description: What to do when an object no longer matches the release.
                properties:
                  ignore:
                    description: Fields whose changes are not drift.
                    items:
                      description: Fields that are left as they are in the cluster.
                      properties:
                        paths:
                          description: JSON pointers to the fields.
                          items:
                            type: string
                          type: array
                        target:
                          description: The objects concerned; by default all.
                          properties:
                            annotationSelector:
                              description: A selector over annotations, in the syntax
                                of a label selector.
                              type: string
                            group:
                              description: A regular expression for the API group.
                              type: string
                            kind:
                              description: A regular expression for the kind.
                              type: string
                            labelSelector:
                              description: A selector over labels, in kubectl's syntax.
                              type: string
                            name:
                              description: A regular expression for the name.
                              type: string
                            namespace:
                              description: A regular expression for the namespace.
                              type: string
                            version:
                              description: A regular expression for the API version.
                              type: string
                          type: object
                      required:
                      - paths
                      type: object
                    type: array
                  mode:
                    description: Repair it (enabled), report it (warn) or leave it
                      (disabled, the default).
                    enum:
                    - enabled
                    - warn
                    - disabled
                    type: string
                type: object
              healthCheckExprs:
                description: Rules that judge the health of custom kinds.
                items:
                  description: CEL expressions that judge objects of one kind. They
                    are tried in the order inProgress, failed, current.
                  properties:
                    apiVersion:
                      description: The objects' group and version.
                      type: string
                    current:
                      description: True when an object is healthy.
                      type: string
                    failed:
                      description: True when an object has failed.
                      type: string
                    inProgress:
                      description: True while an object is still changing.
                      type: string
                    kind:
                      description: The objects' kind; by default every kind of the
                        group.
                      type: string
                  required:
                  - apiVersion
                  - current
                  type: object
                type: array
              install:
                description: How to install.
                properties:
                  crds:
                    description: What to do with the chart's crds folder; by default,
                      create those that are missing.
                    enum:
                    - Skip
                    - Create
                    - CreateReplace
                    type: string
                  createNamespace:
                    description: Whether to create the target namespace if it is missing.
                    type: boolean
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableOpenAPIValidation:
                    description: Whether to drop fields that the cluster does not
                      know, rather than fail.
                    type: boolean
                  disableSchemaValidation:
                    description: Whether to leave out the check of the values against
                      the chart's schema.
                    type: boolean
                  disableTakeOwnership:
                    description: Whether to fail on an object that exists and is not
                      part of the release, rather than adopt it.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  remediation:
                    description: How often to uninstall and try again after a failure.
                      If it is absent, retries go on, ever more slowly.
                    properties:
                      ignoreTestFailures:
                        description: Whether a failed test is no failure; by default
                          as test.ignoreFailures.
                        type: boolean
                      remediateLastFailure:
                        description: Whether to undo the last failure too; by default
                          only for an upgrade with retries.
                        type: boolean
                      retries:
                        description: How often to try again; a negative number means
                          for ever.
                        format: int64
                        type: integer
                    type: object
                  replace:
                    description: 'Has no effect: the name of an uninstalled release
                      can always be used again.'
                    type: boolean
                  serverSideApply:
                    description: If false, fields that the cluster does not know are
                      dropped, as by a client-side apply.
                    type: boolean
                  skipCRDs:
                    description: 'The older form of crds: Skip.'
                    type: boolean
                  strategy:
                    description: Whether a failure is remediated or only retried.
                    properties:
                      name:
                        description: Remediation, or another try with nothing undone.
                        enum:
                        - RemediateOnFailure
                        - RetryOnFailure
                        type: string
                      retryInterval:
                        description: The pause before that try; 5m by default.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              interval:
                description: The longest time between two runs.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: The cluster to deploy to, if not this one.
                properties:
                  configMapRef:
                    description: A ConfigMap that describes the cluster and the identity
                      to use.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either secretRef or configMapRef
                  rule: has(self.configMapRef) != has(self.secretRef)
              maxHistory:
                description: How many release records to keep; 5 by default, and 0
                  for all.
                format: uint32
                minimum: 0
                type: integer
              persistentClient:
                description: 'Has no effect: kinds that a hook defines are found either
                  way.'
                type: boolean
              postRenderStrategy:
                description: 'Whether post-renderers see the hooks: with the rest
                  (combined, the default), apart (separate) or not (nohooks).'
                enum:
                - nohooks
                - combined
                - separate
                type: string
              postRenderers:
                description: Changes to make to the chart's output, in order.
                items:
                  description: A change to the chart's output.
                  properties:
                    kustomize:
                      description: Edits by kustomize.
                      properties:
                        images:
                          description: Images to replace.
                          items:
                            description: A change to every container image of one
                              name.
                            properties:
                              digest:
                                description: The digest to pin.
                                type: string
                              name:
                                description: The image to look for, without a tag.
                                type: string
                              newName:
                                description: The name to put in its place.
                                type: string
                              newTag:
                                description: The tag to set.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        patches:
                          description: Strategic merge and JSON patches.
                          items:
                            description: A patch and the objects it changes.
                            properties:
                              patch:
                                description: A strategic merge patch or a JSON patch,
                                  as YAML or JSON text.
                                type: string
                              target:
                                description: The objects to change; by default the
                                  one that the patch names.
                                properties:
                                  annotationSelector:
                                    description: A selector over annotations, in the
                                      syntax of a label selector.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A selector over labels, in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            type: object
                          type: array
                        patchesJson6902:
                          description: An older form of patches.
                          items:
                            description: A JSON patch written as a list of operations.
                            properties:
                              patch:
                                description: The operations, in order.
                                items:
                                  description: One operation of RFC 6902.
                                  properties:
                                    from:
                                      description: A JSON pointer to what move and
                                        copy take.
                                      type: string
                                    op:
                                      description: What to do.
                                      enum:
                                      - test
                                      - remove
                                      - add
                                      - replace
                                      - move
                                      - copy
                                      type: string
                                    path:
                                      description: A JSON pointer to the place to
                                        do it.
                                      type: string
                                    value:
                                      description: The operand of add, replace and
                                        test.
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                  - op
                                  - path
                                  type: object
                                type: array
                              target:
                                description: The objects to change.
                                properties:
                                  annotationSelector:
                                    description: A selector over annotations, in the
                                      syntax of a label selector.
                                    type: string
                                  group:
                                    description: A regular expression for the API
                                      group.
                                    type: string
                                  kind:
                                    description: A regular expression for the kind.
                                    type: string
                                  labelSelector:
                                    description: A selector over labels, in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: A regular expression for the name.
                                    type: string
                                  namespace:
                                    description: A regular expression for the namespace.
                                    type: string
                                  version:
                                    description: A regular expression for the API
                                      version.
                                    type: string
                                type: object
                            required:
                            - patch
                            - target
                            type: object
                          type: array
                        patchesStrategicMerge:
                          description: An older form of patches.
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                      type: object
                  type: object
                type: array
              releaseName:
                description: The release's name; by default this resource's, after
                  the target namespace if one is set.
                maxLength: 53
                minLength: 1
                type: string
              rollback:
                description: How to roll back.
                properties:
                  cleanupOnFail:
                    description: Whether to delete the objects that a failed rollback
                      created.
                    type: boolean
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  force:
                    description: Whether to remove fields that were added by hand,
                      as replacing the objects would.
                    type: boolean
                  recreate:
                    description: Has no effect, as in Helm 4.
                    type: boolean
                  serverSideApply:
                    description: If disabled, fields that the cluster does not know
                      are dropped, as by a client-side apply.
                    enum:
                    - enabled
                    - disabled
                    - auto
                    type: string
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              serviceAccountName:
                description: The ServiceAccount to act as.
                type: string
              storageNamespace:
                description: The namespace of Helm's release records; by default this
                  resource's.
                maxLength: 63
                minLength: 1
                type: string
              suspend:
                description: Stops all runs until it is unset.
                type: boolean
              targetNamespace:
                description: The release's namespace; by default this resource's.
                maxLength: 63
                minLength: 1
                type: string
              test:
                description: Whether and how to run the chart's tests.
                properties:
                  enable:
                    description: Whether to run them after each install and upgrade.
                    type: boolean
                  filters:
                    description: Which tests to run; by default all.
                    items:
                      description: A test to run, or not to run.
                      properties:
                        exclude:
                          description: Whether to leave it out.
                          type: boolean
                        name:
                          description: The test's name.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  ignoreFailures:
                    description: Whether the release is ready even if one fails.
                    type: boolean
                  timeout:
                    description: The time allowed for each test; by default the release's
                      timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              timeout:
                description: The time allowed for each hook, and for the objects to
                  become healthy; 5m by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              uninstall:
                description: How to uninstall.
                properties:
                  deletionPropagation:
                    description: What becomes of the dependents of each deleted object;
                      background by default.
                    enum:
                    - background
                    - foreground
                    - orphan
                    type: string
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  keepHistory:
                    description: Whether to keep the release's records.
                    type: boolean
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              upgrade:
                description: How to upgrade.
                properties:
                  chartNameChangeStrategy:
                    description: 'What a new chart name means: a new release (Reinstall,
                      the default) or an upgrade (InPlaceUpdate).'
                    enum:
                    - InPlaceUpdate
                    - Reinstall
                    type: string
                  cleanupOnFail:
                    description: Whether to delete the objects that a failed upgrade
                      created.
                    type: boolean
                  crds:
                    description: What to do with the chart's crds folder; by default,
                      create those that are missing.
                    enum:
                    - Skip
                    - Create
                    - CreateReplace
                    type: string
                  disableHooks:
                    description: Whether to leave out the chart's hooks.
                    type: boolean
                  disableOpenAPIValidation:
                    description: Whether to drop fields that the cluster does not
                      know, rather than fail.
                    type: boolean
                  disableSchemaValidation:
                    description: Whether to leave out the check of the values against
                      the chart's schema.
                    type: boolean
                  disableTakeOwnership:
                    description: Whether to fail on an object that exists and is not
                      part of the release, rather than adopt it.
                    type: boolean
                  disableWait:
                    description: Whether to succeed without waiting for the objects.
                    type: boolean
                  disableWaitForJobs:
                    description: Whether to succeed without waiting for Jobs to finish.
                    type: boolean
                  force:
                    description: Whether to remove fields that were added by hand,
                      as replacing the objects would.
                    type: boolean
                  preserveValues:
                    description: Whether the last release's values stay in force beneath
                      the new ones.
                    type: boolean
                  remediation:
                    description: How often to undo a failed upgrade and try again.
                      If it is absent, retries go on, ever more slowly.
                    properties:
                      ignoreTestFailures:
                        description: Whether a failed test is no failure; by default
                          as test.ignoreFailures.
                        type: boolean
                      remediateLastFailure:
                        description: Whether to undo the last failure too; by default
                          only for an upgrade with retries.
                        type: boolean
                      retries:
                        description: How often to try again; a negative number means
                          for ever.
                        format: int64
                        type: integer
                      strategy:
                        description: How to undo it; rollback by default.
                        enum:
                        - rollback
                        - uninstall
                        type: string
                    type: object
                  serverSideApply:
                    description: If disabled, fields that the cluster does not know
                      are dropped, as by a client-side apply.
                    enum:
                    - enabled
                    - disabled
                    - auto
                    type: string
                  strategy:
                    description: Whether a failure is remediated or only retried.
                    properties:
                      name:
                        description: Remediation, or another try with nothing undone.
                        enum:
                        - RemediateOnFailure
                        - RetryOnFailure
                        type: string
                      retryInterval:
                        description: The pause before that try; 5m by default.
                        pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    description: The time allowed for each hook and for the wait;
                      by default the release's timeout.
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                type: object
              values:
                description: Values for the chart. They win over valuesFrom.
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: Secrets and ConfigMaps with values; later ones win.
                items:
                  description: One key of a Secret or ConfigMap in the same namespace.
                  properties:
                    kind:
                      description: The object's kind.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    literal:
                      description: Whether the text for targetPath is one string,
                        whatever commas and brackets it has.
                      type: boolean
                    name:
                      description: The object's name.
                      type: string
                    optional:
                      description: Whether the object or the key may be absent.
                      type: boolean
                    targetPath:
                      description: Where to put the key's text, written as for --set.
                        Without it, the text is a values file.
                      type: string
                    valuesKey:
                      description: The key to read; values.yaml by default.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              waitStrategy:
                description: 'Has no effect: health is judged by the same rules under
                  both names.'
                properties:
                  name:
                    description: The name of the way.
                    enum:
                    - poller
                    - legacy
                    type: string
                required:
                - name
                type: object
            required:
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the controller last did and found.
            properties:
              conditions:
                description: The state of the release.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              failures:
                description: How many actions have changed something and failed since
                  the spec, chart or values last changed.
                format: int64
                type: integer
              helmChart:
                description: The HelmChart made for this resource, as namespace/name.
                type: string
              history:
                description: The newest revisions of the release, newest first.
                items:
                  description: One revision of the release.
                  properties:
                    action:
                      description: The action that made it.
                      type: string
                    apiVersion:
                      description: Set by Flux on a digest that it can check.
                      type: string
                    appVersion:
                      description: The version of the chart's application.
                      type: string
                    chartName:
                      description: The chart's name.
                      type: string
                    chartVersion:
                      description: The chart's version.
                      type: string
                    configDigest:
                      description: The digest of the values.
                      type: string
                    deleted:
                      description: When the release was uninstalled.
                      format: date-time
                      type: string
                    digest:
                      description: The digest of the record.
                      type: string
                    firstDeployed:
                      description: When the release was installed.
                      format: date-time
                      type: string
                    lastDeployed:
                      description: When this revision was made.
                      format: date-time
                      type: string
                    name:
                      description: The release's name.
                      type: string
                    namespace:
                      description: The release's namespace.
                      type: string
                    ociDigest:
                      description: The digest of the chart's artifact, if it has one
                        of its own.
                      type: string
                    status:
                      description: Helm's word for its state.
                      type: string
                    testHooks:
                      additionalProperties:
                        description: The last run of one test.
                        properties:
                          lastCompleted:
                            description: When it ended.
                            format: date-time
                            type: string
                          lastStarted:
                            description: When it began.
                            format: date-time
                            type: string
                          phase:
                            description: How it ended.
                            type: string
                        type: object
                      description: Its tests by name, once they have been run.
                      type: object
                    version:
                      description: The revision's number.
                      format: uint32
                      minimum: 0
                      type: integer
                  type: object
                type: array
              installFailures:
                description: How many of those were installs.
                format: int64
                type: integer
              inventory:
                description: The release's objects.
                properties:
                  entries:
                    description: One entry an object.
                    items:
                      description: One applied object.
                      properties:
                        id:
                          description: Namespace, name, group and kind, joined by
                            underscores.
                          type: string
                        v:
                          description: The API version, without the group.
                          type: string
                      required:
                      - id
                      - v
                      type: object
                    type: array
                required:
                - entries
                type: object
              lastAppliedRevision:
                description: The version of the chart that was last released.
                type: string
              lastAttemptedConfigDigest:
                description: The digest of the values that were last tried.
                type: string
              lastAttemptedGeneration:
                description: The generation that was last tried.
                format: int64
                type: integer
              lastAttemptedReleaseAction:
                description: Whether an install or an upgrade was last tried.
                enum:
                - install
                - upgrade
                type: string
              lastAttemptedReleaseActionDuration:
                description: How long that took.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              lastAttemptedRevision:
                description: The version of the chart that was last tried.
                type: string
              lastAttemptedRevisionDigest:
                description: The digest of that chart's artifact, if it has one of
                  its own.
                type: string
              lastAttemptedValuesChecksum:
                description: Written by old controllers, and removed.
                type: string
              lastHandledForceAt:
                description: The last request for a forced upgrade that was handled.
                type: string
              lastHandledReconcileAt:
                description: The last request for a run that was handled.
                type: string
              lastHandledResetAt:
                description: The last request to reset the failure counts that was
                  handled.
                type: string
              lastReleaseRevision:
                description: The number of the release's newest revision.
                format: uint32
                minimum: 0
                type: integer
              observedCommonMetadataDigest:
                description: The digest of the common metadata that was last released.
                type: string
              observedGeneration:
                description: The generation that was last released, or given up on.
                format: int64
                type: integer
              observedPostRenderersDigest:
                description: The digest of the post-renderers that were last released.
                type: string
              storageNamespace:
                description: The namespace of the release's records.
                type: string
              upgradeFailures:
                description: How many of those were upgrades.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: apps.kappctrl.k14s.io
spec:
  conversion:
    strategy: None
  group: kappctrl.k14s.io
  names:
    categories:
    - carvel
    kind: App
    listKind: AppList
    plural: apps
    singular: app
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.friendlyDescription
      name: Description
      type: string
    - jsonPath: .status.deploy.startedAt
      name: Since-Deploy
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Files that are fetched, passed through templates and deployed.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Files that are fetched, passed through templates and deployed.
            properties:
              canceled:
                description: Stops deploys as paused does.
                type: boolean
              cluster:
                description: Another cluster to deploy to.
                properties:
                  kubeconfigSecretRef:
                    description: The kubeconfig, by default under the key `value`.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                  namespace:
                    description: The namespace of the objects that name none, unless
                      defaultNamespace is set.
                    type: string
                type: object
              defaultNamespace:
                description: The namespace of the objects that name none.
                type: string
              deploy:
                description: 'How to deploy: exactly one entry.'
                items:
                  description: A way to deploy.
                  properties:
                    kapp:
                      description: By kapp's rules.
                      properties:
                        delete:
                          description: For the App's deletion.
                          properties:
                            rawOptions:
                              description: Each as `--name` or `--name=value`.
                              items:
                                type: string
                              type: array
                          type: object
                        inspect:
                          description: Lists the objects in status.inspect.
                          properties:
                            rawOptions:
                              description: Each as `--name` or `--name=value`.
                              items:
                                type: string
                              type: array
                          type: object
                        intoNs:
                          description: Moves every namespaced object to this namespace.
                          type: string
                        mapNs:
                          description: Moves the objects of some namespaces to others,
                            each written as FROM=TO.
                          items:
                            type: string
                          type: array
                        rawOptions:
                          description: Flags of `kapp deploy`.
                          items:
                            type: string
                          type: array
                      type: object
                  type: object
                type: array
              fetch:
                description: Where the files come from.
                items:
                  description: One source of files.
                  properties:
                    git:
                      description: A Git repository.
                      properties:
                        depth:
                          description: 'Has no effect: only the commit is fetched.'
                          format: int64
                          type: integer
                        forceHTTPBasicAuth:
                          description: 'Has no effect: credentials are always sent
                            with the first request.'
                          type: boolean
                        lfsSkipSmudge:
                          description: 'Has no effect: Git LFS files always stay pointers.'
                          type: boolean
                        ref:
                          description: A branch, such as origin/main, a tag or a commit.
                          type: string
                        refSelection:
                          description: Chooses a tag, unless ref is set.
                          properties:
                            semver:
                              description: The highest semantic version.
                              properties:
                                constraints:
                                  description: Such as `>=1.2.0 <2.0.0` or `1.x`.
                                  type: string
                                prereleases:
                                  description: Admits prereleases.
                                  properties:
                                    identifiers:
                                      description: Words such as rc, of which a prerelease
                                        must have one. Empty admits all.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                              type: object
                          type: object
                        secretRef:
                          description: A Secret with username and password, or with
                            ssh-privatekey and ssh-knownhosts.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                        subPath:
                          description: The folder to keep, in place of all that was
                            fetched.
                          type: string
                        url:
                          description: The repository's HTTP or SSH address.
                          type: string
                      type: object
                    helmChart:
                      description: A chart from a Helm repository or a registry.
                      properties:
                        name:
                          description: The chart's name.
                          type: string
                        repository:
                          description: Where it is.
                          properties:
                            secretRef:
                              description: A Secret with username and password.
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                              required:
                              - name
                              type: object
                            url:
                              description: Its address, which begins with oci:// for
                                a registry.
                              type: string
                          type: object
                        version:
                          description: A version or a range; by default the highest.
                          type: string
                      type: object
                    http:
                      description: An archive or a single file.
                      properties:
                        secretRef:
                          description: A Secret with username and password.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                        sha256:
                          description: The checksum that it must have.
                          type: string
                        subPath:
                          description: The folder to keep, in place of all that was
                            fetched.
                          type: string
                        url:
                          description: Its address.
                          type: string
                      type: object
                    image:
                      description: The files of a container image.
                      properties:
                        secretRef:
                          description: A pull Secret, or one with username and password,
                            or token.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                        subPath:
                          description: The folder to keep, in place of all that was
                            fetched.
                          type: string
                        tagSelection:
                          description: Chooses a tag.
                          properties:
                            semver:
                              description: The highest semantic version.
                              properties:
                                constraints:
                                  description: Such as `>=1.2.0 <2.0.0` or `1.x`.
                                  type: string
                                prereleases:
                                  description: Admits prereleases.
                                  properties:
                                    identifiers:
                                      description: Words such as rc, of which a prerelease
                                        must have one. Empty admits all.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                              type: object
                          type: object
                        url:
                          description: Its name, with a tag or digest unless tagSelection
                            is set.
                          type: string
                      type: object
                    imgpkgBundle:
                      description: An imgpkg bundle.
                      properties:
                        image:
                          description: Its name, with a tag or digest unless tagSelection
                            is set.
                          type: string
                        secretRef:
                          description: A pull Secret, or one with username and password,
                            or token.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                        tagSelection:
                          description: Chooses a tag.
                          properties:
                            semver:
                              description: The highest semantic version.
                              properties:
                                constraints:
                                  description: Such as `>=1.2.0 <2.0.0` or `1.x`.
                                  type: string
                                prereleases:
                                  description: Admits prereleases.
                                  properties:
                                    identifiers:
                                      description: Words such as rc, of which a prerelease
                                        must have one. Empty admits all.
                                      items:
                                        type: string
                                      type: array
                                  type: object
                              type: object
                          type: object
                      type: object
                    inline:
                      description: Files given here, or in Secrets and ConfigMaps.
                      properties:
                        paths:
                          additionalProperties:
                            type: string
                          description: Contents by path.
                          type: object
                        pathsFrom:
                          description: Objects whose keys become files.
                          items:
                            description: An object in the App's namespace.
                            properties:
                              configMapRef:
                                description: A ConfigMap.
                                properties:
                                  directoryPath:
                                    description: The folder to put the files in.
                                    type: string
                                  name:
                                    description: The object's name.
                                    type: string
                                type: object
                              secretRef:
                                description: A Secret.
                                properties:
                                  directoryPath:
                                    description: The folder to put the files in.
                                    type: string
                                  name:
                                    description: The object's name.
                                    type: string
                                type: object
                            type: object
                          type: array
                      type: object
                    path:
                      description: The folder to put them in; by default the position
                        in the list, or the root for a lone entry.
                      type: string
                  type: object
                type: array
              noopDelete:
                description: Leaves the objects in place when the App is deleted.
                type: boolean
              paused:
                description: Stops deploys, but not the App's deletion.
                type: boolean
              serviceAccountName:
                description: The ServiceAccount, in the App's namespace, to deploy
                  as. It takes precedence over cluster.
                type: string
              syncPeriod:
                description: 'The time between two fetches: 30s by default, and at
                  least.'
                type: string
              template:
                description: The steps from files to objects. Each takes the output
                  of the one before.
                items:
                  description: One step.
                  properties:
                    cue:
                      description: Not implemented.
                      x-kubernetes-preserve-unknown-fields: true
                    helmTemplate:
                      description: Renders a chart.
                      properties:
                        kubernetesAPIs:
                          description: Tells the chart the cluster's API versions.
                          properties:
                            groupVersions:
                              description: Stands in for the real ones.
                              items:
                                type: string
                              type: array
                          type: object
                        kubernetesVersion:
                          description: Tells the chart the cluster's version.
                          properties:
                            version:
                              description: Stands in for the real one.
                              type: string
                          type: object
                        name:
                          description: The release's name; by default the App's.
                          type: string
                        namespace:
                          description: The release's namespace; by default the App's.
                          type: string
                        path:
                          description: The chart's folder.
                          type: string
                        valuesFrom:
                          description: Files of values, the weakest first.
                          items:
                            description: One source of values.
                            properties:
                              configMapRef:
                                description: A ConfigMap, each of whose keys is a
                                  file.
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                required:
                                - name
                                type: object
                              downwardAPI:
                                description: Facts about the App and its cluster.
                                properties:
                                  items:
                                    description: One for each value.
                                    items:
                                      description: One fact.
                                      properties:
                                        fieldPath:
                                          description: The App's metadata.name, namespace,
                                            uid, labels or annotations, or one of
                                            the last two's entries.
                                          type: string
                                        kappControllerVersion:
                                          description: The version of kapp-controller
                                            whose API is served.
                                          properties:
                                            version:
                                              description: Stands in for the real
                                                one.
                                              type: string
                                          type: object
                                        kubernetesAPIs:
                                          description: The cluster's API versions.
                                          properties:
                                            groupVersions:
                                              description: Stands in for the real
                                                ones.
                                              items:
                                                type: string
                                              type: array
                                          type: object
                                        kubernetesVersion:
                                          description: The cluster's version.
                                          properties:
                                            version:
                                              description: Stands in for the real
                                                one.
                                              type: string
                                          type: object
                                        name:
                                          description: The key to set, with dots between
                                            its levels.
                                          type: string
                                      type: object
                                    type: array
                                type: object
                              path:
                                description: A fetched file, or `-` for the output
                                  of the step before.
                                type: string
                              secretRef:
                                description: A Secret, each of whose keys is a file.
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                required:
                                - name
                                type: object
                            type: object
                          type: array
                      type: object
                    jsonnet:
                      description: Not implemented.
                      x-kubernetes-preserve-unknown-fields: true
                    kbld:
                      description: Replaces images by those of lock files.
                      properties:
                        paths:
                          description: Its input, lock files included; `-` is the
                            output of the step before.
                          items:
                            type: string
                          type: array
                      type: object
                    kustomize:
                      description: Not implemented.
                      x-kubernetes-preserve-unknown-fields: true
                    sops:
                      description: Decrypts files for the steps that follow.
                      properties:
                        age:
                          description: Age keys.
                          properties:
                            privateKeysSecretRef:
                              description: A Secret, all of whose values are private
                                keys.
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                              required:
                              - name
                              type: object
                          type: object
                        paths:
                          description: The files and folders to look in; by default
                            all.
                          items:
                            type: string
                          type: array
                        pgp:
                          description: OpenPGP keys.
                          properties:
                            privateKeysSecretRef:
                              description: A Secret, all of whose values are private
                                keys.
                              properties:
                                name:
                                  description: The object's name.
                                  type: string
                              required:
                              - name
                              type: object
                          type: object
                      type: object
                    ytt:
                      description: Runs ytt.
                      properties:
                        fileMarks:
                          description: Each as for --file-mark.
                          items:
                            type: string
                          type: array
                        ignoreUnknownComments:
                          description: Allows comments that begin with a plain `#`.
                          type: boolean
                        inline:
                          description: Further input.
                          properties:
                            paths:
                              additionalProperties:
                                type: string
                              description: Contents by path.
                              type: object
                            pathsFrom:
                              description: Objects whose keys become files.
                              items:
                                description: An object in the App's namespace.
                                properties:
                                  configMapRef:
                                    description: A ConfigMap.
                                    properties:
                                      directoryPath:
                                        description: The folder to put the files in.
                                        type: string
                                      name:
                                        description: The object's name.
                                        type: string
                                    type: object
                                  secretRef:
                                    description: A Secret.
                                    properties:
                                      directoryPath:
                                        description: The folder to put the files in.
                                        type: string
                                      name:
                                        description: The object's name.
                                        type: string
                                    type: object
                                type: object
                              type: array
                          type: object
                        paths:
                          description: Its input; `-` is the output of the step before,
                            which is the default after the first step.
                          items:
                            type: string
                          type: array
                        strict:
                          description: Has no effect, as in kapp-controller.
                          type: boolean
                        valuesFrom:
                          description: Files of values, the weakest first.
                          items:
                            description: One source of values.
                            properties:
                              configMapRef:
                                description: A ConfigMap, each of whose keys is a
                                  file.
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                required:
                                - name
                                type: object
                              downwardAPI:
                                description: Facts about the App and its cluster.
                                properties:
                                  items:
                                    description: One for each value.
                                    items:
                                      description: One fact.
                                      properties:
                                        fieldPath:
                                          description: The App's metadata.name, namespace,
                                            uid, labels or annotations, or one of
                                            the last two's entries.
                                          type: string
                                        kappControllerVersion:
                                          description: The version of kapp-controller
                                            whose API is served.
                                          properties:
                                            version:
                                              description: Stands in for the real
                                                one.
                                              type: string
                                          type: object
                                        kubernetesAPIs:
                                          description: The cluster's API versions.
                                          properties:
                                            groupVersions:
                                              description: Stands in for the real
                                                ones.
                                              items:
                                                type: string
                                              type: array
                                          type: object
                                        kubernetesVersion:
                                          description: The cluster's version.
                                          properties:
                                            version:
                                              description: Stands in for the real
                                                one.
                                              type: string
                                          type: object
                                        name:
                                          description: The key to set, with dots between
                                            its levels.
                                          type: string
                                      type: object
                                    type: array
                                type: object
                              path:
                                description: A fetched file, or `-` for the output
                                  of the step before.
                                type: string
                              secretRef:
                                description: A Secret, each of whose keys is a file.
                                properties:
                                  name:
                                    description: The object's name.
                                    type: string
                                required:
                                - name
                                type: object
                            type: object
                          type: array
                      type: object
                  type: object
                type: array
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest run.
            properties:
              conditions:
                description: One of Reconciling, ReconcileSucceeded, ReconcileFailed,
                  Deleting and DeleteFailed.
                items:
                  description: The state of an App.
                  properties:
                    message:
                      description: Why, for people.
                      type: string
                    reason:
                      description: Why, as one word for programs.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The state's name.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              consecutiveReconcileFailures:
                description: The runs that have failed since one succeeded.
                format: int64
                type: integer
              consecutiveReconcileSuccesses:
                description: The runs that have succeeded since one failed.
                format: int64
                type: integer
              deploy:
                description: Writing the objects, and waiting for them.
                properties:
                  error:
                    description: What failed, in one line.
                    type: string
                  exitCode:
                    default: 0
                    description: 0 if it succeeded, or else 1.
                    format: int64
                    type: integer
                  finished:
                    default: false
                    description: Whether it has ended.
                    type: boolean
                  kapp:
                    description: How to find the objects.
                    properties:
                      associatedResources:
                        description: How to find the objects.
                        properties:
                          groupKinds:
                            description: Their kinds.
                            items:
                              description: A kind of object.
                              properties:
                                group:
                                  description: The API group, which is empty for the
                                    core.
                                  type: string
                                kind:
                                  description: The kind.
                                  type: string
                              required:
                              - group
                              - kind
                              type: object
                            type: array
                          label:
                            description: The label that they have, as KEY=VALUE.
                            type: string
                          namespaces:
                            description: Their namespaces, and `(cluster)` if some
                              have none.
                            items:
                              type: string
                            type: array
                        type: object
                    type: object
                  startedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  stderr:
                    description: The causes.
                    type: string
                  stdout:
                    description: What it did.
                    type: string
                  updatedAt:
                    description: When it last had news.
                    format: date-time
                    type: string
                type: object
              fetch:
                description: Getting the files.
                properties:
                  error:
                    description: What failed, in one line.
                    type: string
                  exitCode:
                    default: 0
                    description: 0 if it succeeded, or else 1.
                    format: int64
                    type: integer
                  startedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  stderr:
                    description: The causes.
                    type: string
                  stdout:
                    description: What it did.
                    type: string
                  updatedAt:
                    description: When it last had news.
                    format: date-time
                    type: string
                type: object
              friendlyDescription:
                description: The condition in one line.
                type: string
              inspect:
                description: The objects and their health.
                properties:
                  error:
                    description: What failed, in one line.
                    type: string
                  exitCode:
                    default: 0
                    description: 0 if it succeeded, or else 1.
                    format: int64
                    type: integer
                  startedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  stderr:
                    description: The causes.
                    type: string
                  stdout:
                    description: What it did.
                    type: string
                  updatedAt:
                    description: When it last had news.
                    format: date-time
                    type: string
                type: object
              managedAppName:
                description: The App's name as kapp has it.
                type: string
              observedGeneration:
                description: The generation that was last acted on.
                format: int64
                type: integer
              template:
                description: Making objects of them.
                properties:
                  error:
                    description: What failed, in one line.
                    type: string
                  exitCode:
                    default: 0
                    description: 0 if it succeeded, or else 1.
                    format: int64
                    type: integer
                  startedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  stderr:
                    description: The causes.
                    type: string
                  stdout:
                    description: What it did.
                    type: string
                  updatedAt:
                    description: When it last had news.
                    format: date-time
                    type: string
                type: object
              usefulErrorMessage:
                description: What failed, where, and what to do about it.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: kluctldeployments.gitops.kluctl.io
spec:
  conversion:
    strategy: None
  group: gitops.kluctl.io
  names:
    kind: KluctlDeployment
    listKind: KluctlDeploymentList
    plural: kluctldeployments
    singular: kluctldeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.suspend
      name: Suspend
      type: boolean
    - jsonPath: .spec.dryRun
      name: DryRun
      type: boolean
    - jsonPath: .status.lastDeployResult.commandInfo.endTime
      name: Deployed
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.lastDriftDetectionResultMessage
      name: Drift
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A target of a Kluctl project, to be deployed whenever its objects
          change.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A target of a Kluctl project, to be deployed whenever its
              objects change.
            properties:
              abortOnError:
                default: false
                description: Whether the first error ends the deploy.
                type: boolean
              args:
                description: The project's arguments, which override the target's.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              context:
                description: Replaces the target's context. The cluster's is called
                  default.
                type: string
              credentials:
                description: The Secrets for the project's source, its includes and
                  its charts.
                properties:
                  git:
                    description: For Git repositories.
                    items:
                      description: A Secret for one host.
                      properties:
                        host:
                          description: The host, with its port unless that is the
                            usual one. For Git over SSH, * or none means any.
                          type: string
                        path:
                          description: A pattern for the path; by default any.
                          type: string
                        secretRef:
                          description: The Secret.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - secretRef
                      type: object
                    type: array
                  helm:
                    description: For chart repositories.
                    items:
                      description: A Secret for one host.
                      properties:
                        host:
                          description: The host, with its port unless that is the
                            usual one. For Git over SSH, * or none means any.
                          type: string
                        path:
                          description: A pattern for the path; by default any.
                          type: string
                        secretRef:
                          description: The Secret.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - secretRef
                      type: object
                    type: array
                  oci:
                    description: For OCI artifacts and charts.
                    items:
                      description: A Secret for one registry.
                      properties:
                        registry:
                          description: The registry's host and port.
                          type: string
                        repository:
                          description: A pattern for the repository; by default any.
                          type: string
                        secretRef:
                          description: The Secret.
                          properties:
                            name:
                              description: The object's name.
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - registry
                      - secretRef
                      type: object
                    type: array
                type: object
              decryption:
                description: How to decrypt encrypted files.
                properties:
                  provider:
                    description: The format of the encrypted files.
                    enum:
                    - sops
                    type: string
                  secretRef:
                    description: The Secret that holds the keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  serviceAccount:
                    description: The ServiceAccount whose cloud identity may use a
                      key service.
                    type: string
                required:
                - provider
                type: object
              delete:
                default: false
                description: Whether deleting this resource deletes its objects.
                type: boolean
              deployInterval:
                description: The time after which unchanged objects are deployed again.
                  By default never, and in flux.kluctl.io the interval.
                pattern: ^(([0-9]+(\.[0-9]+)?(ms|s|m|h))+|never)$
                type: string
              deployMode:
                default: full-deploy
                description: How much of each object is written. Only full-deploy
                  is implemented.
                enum:
                - full-deploy
                - poke-images
                type: string
              dryRun:
                default: false
                description: Whether to report what a deploy would do, and change
                  nothing.
                type: boolean
              excludeDeploymentDirs:
                description: The items in these folders are left out.
                items:
                  type: string
                type: array
              excludeTags:
                description: The items with one of these tags are left out.
                items:
                  type: string
                type: array
              forceApply:
                default: false
                description: Whether to take the fields that other managers own.
                type: boolean
              forceReplaceOnError:
                default: false
                description: Whether to delete and create an object that cannot be
                  replaced either.
                type: boolean
              helmCredentials:
                description: Secrets for chart repositories, each naming its repository
                  in the key url.
                items:
                  description: A reference to a Secret.
                  properties:
                    secretRef:
                      description: The Secret.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - secretRef
                  type: object
                type: array
              images:
                description: What images.get_image returns.
                items:
                  description: The result for one image. The other fields narrow where
                    it applies.
                  properties:
                    container:
                      description: The container's name.
                      type: string
                    deployTags:
                      description: Tags that the item must have.
                      items:
                        type: string
                      type: array
                    deployedImage:
                      description: 'Has no effect: Kluctl writes it when it lists
                        images.'
                      type: string
                    deployment:
                      description: The workload, as Kind/name.
                      type: string
                    deploymentDir:
                      description: The item's folder.
                      type: string
                    image:
                      description: The name that the project asks for.
                      type: string
                    imageRegex:
                      description: A pattern for that name.
                      type: string
                    namespace:
                      description: The object's namespace.
                      type: string
                    object:
                      description: The object.
                      properties:
                        group:
                          description: Its group.
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                        name:
                          description: Its name.
                          type: string
                        namespace:
                          description: Its namespace.
                          type: string
                        version:
                          description: Its version.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    registryImage:
                      description: 'Has no effect: Kluctl wrote it when it listed
                        images.'
                      type: string
                    resultImage:
                      description: The image to use.
                      type: string
                    versionFilter:
                      description: 'Has no effect: Kluctl wrote it when it listed
                        images.'
                      type: string
                  required:
                  - resultImage
                  type: object
                type: array
              includeDeploymentDirs:
                description: Only the items in these folders are deployed.
                items:
                  type: string
                type: array
              includeTags:
                description: Only the items with one of these tags are deployed.
                items:
                  type: string
                type: array
              interval:
                description: The time between two looks at the source.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: Another cluster to deploy to.
                properties:
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              manual:
                description: Whether each new set of objects needs approval through
                  manualObjectsHash.
                type: boolean
              manualObjectsHash:
                description: The approved objects, as status.lastObjectsHash names
                  them.
                type: string
              noWait:
                default: false
                description: Whether to go on without waiting for hooks and for readiness.
                type: boolean
              prune:
                default: false
                description: Whether to delete objects that have left the project.
                type: boolean
              replaceOnError:
                default: false
                description: Whether to replace an object that cannot be patched.
                type: boolean
              retryInterval:
                description: The time until a failed deploy runs its hooks again;
                  by default the interval.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              serviceAccountName:
                description: The ServiceAccount, in this namespace, whose rights are
                  used.
                type: string
              source:
                description: Where the project is.
                properties:
                  credentials:
                    description: 'Not implemented: use spec.credentials.git.'
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  git:
                    description: A Git repository.
                    properties:
                      path:
                        description: The project's folder; by default the root.
                        type: string
                      ref:
                        description: What to check out; by default the repository's
                          default branch.
                        properties:
                          branch:
                            description: A branch's name.
                            type: string
                          commit:
                            description: A commit's full id.
                            type: string
                          tag:
                            description: A tag's name.
                            type: string
                        type: object
                      url:
                        description: The repository's address.
                        type: string
                    required:
                    - url
                    type: object
                  oci:
                    description: An OCI artifact.
                    properties:
                      path:
                        description: The project's folder; by default the root.
                        type: string
                      ref:
                        description: What to pull; by default the tag latest.
                        properties:
                          digest:
                            description: The manifest's digest, which overrides the
                              tag.
                            type: string
                          tag:
                            description: The tag.
                            type: string
                        type: object
                      url:
                        description: The repository, as oci://registry/path.
                        type: string
                    required:
                    - url
                    type: object
                  path:
                    description: The older spelling of git.path.
                    type: string
                  ref:
                    description: The older spelling of git.ref.
                    properties:
                      branch:
                        description: A branch's name.
                        type: string
                      commit:
                        description: A commit's full id.
                        type: string
                      tag:
                        description: A tag's name.
                        type: string
                    type: object
                  secretRef:
                    description: The Secret for the source's host. Prefer spec.credentials.git.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: The older spelling of git.url.
                    type: string
                type: object
              sourceOverrides:
                description: Repositories to be served by a running `kluctl gitops`
                  command. Not implemented.
                items:
                  description: A repository that is served from elsewhere.
                  properties:
                    isGroup:
                      description: Whether the repositories below that path are meant.
                      type: boolean
                    repoKey:
                      description: The repository, as git://host/path.
                      type: string
                    url:
                      description: Where it is served.
                      type: string
                  required:
                  - repoKey
                  - url
                  type: object
                type: array
              suspend:
                description: Stops all runs that are not requested by an annotation.
                type: boolean
              target:
                description: The target's name in .kluctl.yaml.
                maxLength: 63
                minLength: 1
                type: string
              targetNameOverride:
                description: The name that templates see as target.name.
                maxLength: 63
                minLength: 1
                type: string
              timeout:
                description: The time allowed for each wait; by default deployInterval,
                  or else the interval, and never under 30s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              validate:
                default: true
                description: Whether the objects must be ready for this resource to
                  be.
                type: boolean
              validateInterval:
                description: The time after which the result of validation is renewed
                  though it has not changed.
                pattern: ^(([0-9]+(\.[0-9]+)?(ms|s|m|h))+|never)$
                type: string
            required:
            - source
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest runs.
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              deployRequestResult:
                description: The answer to kluctl.io/request-deploy.
                properties:
                  commandError:
                    description: Why it failed.
                    type: string
                  endTime:
                    description: When that ended.
                    format: date-time
                    type: string
                  reconcileId:
                    description: The run that answered it.
                    type: string
                  request:
                    description: The request.
                    properties:
                      overridesPatch:
                        description: A merge patch for the spec, for this request
                          alone.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requestValue:
                        description: Tells this request from others.
                        type: string
                    required:
                    - requestValue
                    type: object
                  resultId:
                    description: The id of the result that it made.
                    type: string
                  startTime:
                    description: When work on it began.
                    format: date-time
                    type: string
                required:
                - request
                - startTime
                - reconcileId
                type: object
              diffRequestResult:
                description: The answer to kluctl.io/request-diff.
                properties:
                  commandError:
                    description: Why it failed.
                    type: string
                  endTime:
                    description: When that ended.
                    format: date-time
                    type: string
                  reconcileId:
                    description: The run that answered it.
                    type: string
                  request:
                    description: The request.
                    properties:
                      overridesPatch:
                        description: A merge patch for the spec, for this request
                          alone.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requestValue:
                        description: Tells this request from others.
                        type: string
                    required:
                    - requestValue
                    type: object
                  resultId:
                    description: The id of the result that it made.
                    type: string
                  startTime:
                    description: When work on it began.
                    format: date-time
                    type: string
                required:
                - request
                - startTime
                - reconcileId
                type: object
              lastDeployResult:
                description: The summary of the last deploy, with its prune.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastDiffResult:
                description: The summary of the last diff that was requested.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastDriftDetectionResult:
                description: How the cluster differs from the rendered objects.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastDriftDetectionResultMessage:
                description: That difference in counts.
                type: string
              lastManualObjectsHash:
                description: The approval that was last seen.
                type: string
              lastObjectsHash:
                description: The hash of the objects last rendered.
                type: string
              lastPrepareError:
                description: Why the project cannot be fetched or rendered.
                type: string
              lastValidateResult:
                description: Which objects are not ready.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              observedCommit:
                description: The commit, or the digest of the artifact, that was last
                  read.
                type: string
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first run.
                format: int64
                type: integer
              projectKey:
                description: The project.
                properties:
                  repoKey:
                    description: The repository, as git://host/path or oci://host/path.
                    type: string
                  subDir:
                    description: The folder in it.
                    type: string
                type: object
              pruneRequestResult:
                description: The answer to kluctl.io/request-prune.
                properties:
                  commandError:
                    description: Why it failed.
                    type: string
                  endTime:
                    description: When that ended.
                    format: date-time
                    type: string
                  reconcileId:
                    description: The run that answered it.
                    type: string
                  request:
                    description: The request.
                    properties:
                      overridesPatch:
                        description: A merge patch for the spec, for this request
                          alone.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requestValue:
                        description: Tells this request from others.
                        type: string
                    required:
                    - requestValue
                    type: object
                  resultId:
                    description: The id of the result that it made.
                    type: string
                  startTime:
                    description: When work on it began.
                    format: date-time
                    type: string
                required:
                - request
                - startTime
                - reconcileId
                type: object
              reconcileRequestResult:
                description: The answer to kluctl.io/request-reconcile.
                properties:
                  commandError:
                    description: Why it failed.
                    type: string
                  endTime:
                    description: When that ended.
                    format: date-time
                    type: string
                  reconcileId:
                    description: The run that answered it.
                    type: string
                  request:
                    description: The request.
                    properties:
                      overridesPatch:
                        description: A merge patch for the spec, for this request
                          alone.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requestValue:
                        description: Tells this request from others.
                        type: string
                    required:
                    - requestValue
                    type: object
                  resultId:
                    description: The id of the result that it made.
                    type: string
                  startTime:
                    description: When work on it began.
                    format: date-time
                    type: string
                required:
                - request
                - startTime
                - reconcileId
                type: object
              targetKey:
                description: The target.
                properties:
                  clusterId:
                    description: The UID of the namespace kube-system.
                    type: string
                  discriminator:
                    description: The value of the label kluctl.io/discriminator.
                    type: string
                  targetName:
                    description: The target's name.
                    type: string
                required:
                - clusterId
                type: object
              validateRequestResult:
                description: The answer to kluctl.io/request-validate.
                properties:
                  commandError:
                    description: Why it failed.
                    type: string
                  endTime:
                    description: When that ended.
                    format: date-time
                    type: string
                  reconcileId:
                    description: The run that answered it.
                    type: string
                  request:
                    description: The request.
                    properties:
                      overridesPatch:
                        description: A merge patch for the spec, for this request
                          alone.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requestValue:
                        description: Tells this request from others.
                        type: string
                    required:
                    - requestValue
                    type: object
                  resultId:
                    description: The id of the result that it made.
                    type: string
                  startTime:
                    description: When work on it began.
                    format: date-time
                    type: string
                required:
                - request
                - startTime
                - reconcileId
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: kluctldeployments.flux.kluctl.io
spec:
  conversion:
    strategy: None
  group: flux.kluctl.io
  names:
    kind: KluctlDeployment
    listKind: KluctlDeploymentList
    plural: kluctldeployments
    singular: kluctldeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.dryRun
      name: DryRun
      type: boolean
    - jsonPath: .status.lastDeployResult.time
      name: Deployed
      type: date
    - jsonPath: .status.lastPruneResult.time
      name: Pruned
      type: date
    - jsonPath: .status.lastValidateResult.time
      name: Validated
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A target of a Kluctl project, to be deployed when its objects
          change and at each interval.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A target of a Kluctl project, to be deployed when its objects
              change and at each interval.
            properties:
              abortOnError:
                default: false
                description: Whether the first error ends the deploy.
                type: boolean
              args:
                description: The project's arguments, which override the target's.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              context:
                description: Replaces the target's context. The cluster's is called
                  default.
                type: string
              decryption:
                description: How to decrypt encrypted files.
                properties:
                  provider:
                    description: The format of the encrypted files.
                    enum:
                    - sops
                    type: string
                  secretRef:
                    description: The Secret that holds the keys.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  serviceAccount:
                    description: The ServiceAccount whose cloud identity may use a
                      key service.
                    type: string
                required:
                - provider
                type: object
              delete:
                default: false
                description: Whether deleting this resource deletes its objects.
                type: boolean
              deployInterval:
                description: The time after which unchanged objects are deployed again.
                  By default never, and in flux.kluctl.io the interval.
                pattern: ^(([0-9]+(\.[0-9]+)?(ms|s|m|h))+|never)$
                type: string
              deployMode:
                default: full-deploy
                description: How much of each object is written. Only full-deploy
                  is implemented.
                enum:
                - full-deploy
                - poke-images
                type: string
              deployOnChanges:
                default: true
                description: Whether changed objects are deployed before deployInterval
                  has passed.
                type: boolean
              dryRun:
                default: false
                description: Whether to report what a deploy would do, and change
                  nothing.
                type: boolean
              excludeDeploymentDirs:
                description: The items in these folders are left out.
                items:
                  type: string
                type: array
              excludeTags:
                description: The items with one of these tags are left out.
                items:
                  type: string
                type: array
              forceApply:
                default: false
                description: Whether to take the fields that other managers own.
                type: boolean
              forceReplaceOnError:
                default: false
                description: Whether to delete and create an object that cannot be
                  replaced either.
                type: boolean
              helmCredentials:
                description: Secrets for chart repositories, each naming its repository
                  in the key url.
                items:
                  description: A reference to a Secret.
                  properties:
                    secretRef:
                      description: The Secret.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - secretRef
                  type: object
                type: array
              images:
                description: What images.get_image returns.
                items:
                  description: The result for one image. The other fields narrow where
                    it applies.
                  properties:
                    container:
                      description: The container's name.
                      type: string
                    deployTags:
                      description: Tags that the item must have.
                      items:
                        type: string
                      type: array
                    deployedImage:
                      description: 'Has no effect: Kluctl writes it when it lists
                        images.'
                      type: string
                    deployment:
                      description: The workload, as Kind/name.
                      type: string
                    deploymentDir:
                      description: The item's folder.
                      type: string
                    image:
                      description: The name that the project asks for.
                      type: string
                    imageRegex:
                      description: A pattern for that name.
                      type: string
                    namespace:
                      description: The object's namespace.
                      type: string
                    object:
                      description: The object.
                      properties:
                        group:
                          description: Its group.
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                        name:
                          description: Its name.
                          type: string
                        namespace:
                          description: Its namespace.
                          type: string
                        version:
                          description: Its version.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    registryImage:
                      description: 'Has no effect: Kluctl wrote it when it listed
                        images.'
                      type: string
                    resultImage:
                      description: The image to use.
                      type: string
                    versionFilter:
                      description: 'Has no effect: Kluctl wrote it when it listed
                        images.'
                      type: string
                  required:
                  - resultImage
                  type: object
                type: array
              includeDeploymentDirs:
                description: Only the items in these folders are deployed.
                items:
                  type: string
                type: array
              includeTags:
                description: Only the items with one of these tags are deployed.
                items:
                  type: string
                type: array
              interval:
                description: The time between two looks at the source.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              kubeConfig:
                description: Another cluster to deploy to.
                properties:
                  secretRef:
                    description: A Secret that holds a kubeconfig.
                    properties:
                      key:
                        description: The key to read.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              noWait:
                default: false
                description: Whether to go on without waiting for hooks and for readiness.
                type: boolean
              path:
                description: The project's folder in sourceRef.
                type: string
              prune:
                default: false
                description: Whether to delete objects that have left the project.
                type: boolean
              registrySecrets:
                description: The Secrets for updateImages.
                items:
                  description: An object in the same namespace.
                  properties:
                    name:
                      description: The object's name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              renameContexts:
                description: Other names for the cluster's context, which is called
                  default.
                items:
                  description: A new name for a context.
                  properties:
                    newContext:
                      description: Its new name.
                      type: string
                    oldContext:
                      description: Its name so far.
                      type: string
                  required:
                  - oldContext
                  - newContext
                  type: object
                type: array
              replaceOnError:
                default: false
                description: Whether to replace an object that cannot be patched.
                type: boolean
              retryInterval:
                description: The time until a failed deploy runs its hooks again;
                  by default the interval.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              serviceAccountName:
                description: The ServiceAccount, in this namespace, whose rights are
                  used.
                type: string
              source:
                description: Where the project is.
                properties:
                  path:
                    description: The project's folder; by default the root.
                    type: string
                  ref:
                    description: What to check out; by default the repository's default
                      branch.
                    properties:
                      branch:
                        description: A branch's name.
                        type: string
                      commit:
                        description: A commit's full id.
                        type: string
                      tag:
                        description: A tag's name.
                        type: string
                    type: object
                  secretRef:
                    description: The Secret for the repository's host.
                    properties:
                      name:
                        description: The object's name.
                        type: string
                    required:
                    - name
                    type: object
                  url:
                    description: The repository's address.
                    type: string
                required:
                - url
                type: object
              sourceRef:
                description: A Flux source that has the project, in place of source.
                properties:
                  apiVersion:
                    description: 'Has no effect: the kind alone identifies the API.'
                    type: string
                  kind:
                    description: The source's kind.
                    enum:
                    - GitRepository
                    - OCIRepository
                    - Bucket
                    - ExternalArtifact
                    type: string
                  name:
                    description: The source's name.
                    type: string
                  namespace:
                    description: The source's namespace; by default that of the referring
                      resource.
                    type: string
                required:
                - kind
                - name
                type: object
              suspend:
                description: Stops all runs that are not requested by an annotation.
                type: boolean
              target:
                description: The target's name in .kluctl.yaml.
                maxLength: 63
                minLength: 1
                type: string
              targetNameOverride:
                description: The name that templates see as target.name.
                maxLength: 63
                minLength: 1
                type: string
              timeout:
                description: The time allowed for each wait; by default deployInterval,
                  or else the interval, and never under 30s.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              updateImages:
                default: false
                description: Whether to look in registries for newer images. Not implemented.
                type: boolean
              validate:
                default: true
                description: Whether the objects must be ready for this resource to
                  be.
                type: boolean
              validateInterval:
                description: The time after which the result of validation is renewed
                  though it has not changed.
                pattern: ^(([0-9]+(\.[0-9]+)?(ms|s|m|h))+|never)$
                type: string
            required:
            - interval
            type: object
          status:
            default:
              observedGeneration: -1
            description: The outcome of the latest runs.
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              discriminator:
                description: The value of the label kluctl.io/discriminator.
                type: string
              lastAttemptedRevision:
                description: The source revision of the latest run.
                type: string
              lastDeployResult:
                description: The last deploy.
                properties:
                  error:
                    description: Why it failed.
                    type: string
                  objectsHash:
                    description: The hash of the rendered objects.
                    type: string
                  rawResult:
                    description: The result, as YAML.
                    type: string
                  revision:
                    description: The source revision.
                    type: string
                  target:
                    description: The value of spec.target.
                    type: string
                  targetNameOverride:
                    description: The value of spec.targetNameOverride.
                    type: string
                  time:
                    description: When it ended.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              lastHandledDeployAt:
                description: The value of deploy.flux.kluctl.io/requestedAt that was
                  last acted on.
                type: string
              lastHandledReconcileAt:
                description: The value of reconcile.fluxcd.io/requestedAt that was
                  last acted on.
                type: string
              lastPruneResult:
                description: The last prune.
                properties:
                  error:
                    description: Why it failed.
                    type: string
                  objectsHash:
                    description: The hash of the rendered objects.
                    type: string
                  rawResult:
                    description: The result, as YAML.
                    type: string
                  revision:
                    description: The source revision.
                    type: string
                  target:
                    description: The value of spec.target.
                    type: string
                  targetNameOverride:
                    description: The value of spec.targetNameOverride.
                    type: string
                  time:
                    description: When it ended.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              lastValidateResult:
                description: The last validation.
                properties:
                  error:
                    description: Why it failed.
                    type: string
                  objectsHash:
                    description: The hash of the rendered objects.
                    type: string
                  rawResult:
                    description: The result, as YAML.
                    type: string
                  revision:
                    description: The source revision.
                    type: string
                  target:
                    description: The value of spec.target.
                    type: string
                  targetNameOverride:
                    description: The value of spec.targetNameOverride.
                    type: string
                  time:
                    description: When it ended.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              observedGeneration:
                description: The generation that was last acted on; -1 before the
                  first run.
                format: int64
                type: integer
              rawTarget:
                description: The target, as YAML.
                type: string
              readyForMigration:
                description: Says that this resource gives way to one of its name
                  in gitops.kluctl.io.
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: providers.notification.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: notification.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-notifications
    kind: Provider
    listKind: ProviderList
    plural: providers
    singular: provider
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta3
    schema:
      openAPIV3Schema:
        description: A service to which alerts are sent.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A service to which alerts are sent.
            properties:
              address:
                description: The service's URL, or for a commit status the repository's.
                  The Secret's address takes precedence.
                type: string
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              channel:
                description: The Slack channel, or the Telegram chat as ID or ID:THREAD.
                type: string
              commitStatusExpr:
                description: A CEL expression for the name of a commit status.
                type: string
              interval:
                description: 'Has no effect: the Secrets are read for each message.'
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              proxy:
                description: A proxy's URL.
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                  It takes precedence.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              secretRef:
                description: A Secret with any of address, token, username, password,
                  headers and proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              suspend:
                description: Drops all messages until it is unset.
                type: boolean
              timeout:
                description: The time allowed for one request; 15s by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              type:
                description: generic, generic-hmac, slack, msteams, discord, telegram,
                  alertmanager, github, gitlab or gitea.
                type: string
              username:
                description: The name under which messages appear.
                type: string
            required:
            - type
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A service to which alerts are sent.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A service to which alerts are sent.
            properties:
              address:
                description: The service's URL, or for a commit status the repository's.
                  The Secret's address takes precedence.
                type: string
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              channel:
                description: The Slack channel, or the Telegram chat as ID or ID:THREAD.
                type: string
              commitStatusExpr:
                description: A CEL expression for the name of a commit status.
                type: string
              interval:
                description: 'Has no effect: the Secrets are read for each message.'
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              proxy:
                description: A proxy's URL.
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                  It takes precedence.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              secretRef:
                description: A Secret with any of address, token, username, password,
                  headers and proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              suspend:
                description: Drops all messages until it is unset.
                type: boolean
              timeout:
                description: The time allowed for one request; 15s by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              type:
                description: generic, generic-hmac, slack, msteams, discord, telegram,
                  alertmanager, github, gitlab or gitea.
                type: string
              username:
                description: The name under which messages appear.
                type: string
            required:
            - type
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A service to which alerts are sent.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A service to which alerts are sent.
            properties:
              address:
                description: The service's URL, or for a commit status the repository's.
                  The Secret's address takes precedence.
                type: string
              certSecretRef:
                description: A Secret with ca.crt for a private authority, and tls.crt
                  and tls.key for a client certificate.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              channel:
                description: The Slack channel, or the Telegram chat as ID or ID:THREAD.
                type: string
              commitStatusExpr:
                description: A CEL expression for the name of a commit status.
                type: string
              interval:
                description: 'Has no effect: the Secrets are read for each message.'
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              proxy:
                description: A proxy's URL.
                type: string
              proxySecretRef:
                description: A Secret with the address and credentials of a proxy.
                  It takes precedence.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              secretRef:
                description: A Secret with any of address, token, username, password,
                  headers and proxy.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: The ServiceAccount whose cloud identity is used.
                type: string
              suspend:
                description: Drops all messages until it is unset.
                type: boolean
              timeout:
                description: The time allowed for one request; 15s by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              type:
                description: generic, generic-hmac, slack, msteams, discord, telegram,
                  alertmanager, github, gitlab or gitea.
                type: string
              username:
                description: The name under which messages appear.
                type: string
            required:
            - type
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: alerts.notification.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: notification.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-notifications
    kind: Alert
    listKind: AlertList
    plural: alerts
    singular: alert
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta3
    schema:
      openAPIV3Schema:
        description: Which events go to a Provider.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which events go to a Provider.
            properties:
              eventMetadata:
                additionalProperties:
                  type: string
                description: Added to each message.
                type: object
              eventSeverity:
                default: info
                description: With error, only warnings are sent.
                enum:
                - info
                - error
                type: string
              eventSources:
                description: The resources whose events are sent.
                items:
                  description: One resource, or several of a kind.
                  properties:
                    apiVersion:
                      description: By default, the one that Bowline serves for the
                        kind.
                      type: string
                    filter:
                      description: 'In a Receiver: a CEL expression over req and res
                        that must hold, besides resourceFilter.'
                      type: string
                    kind:
                      description: Such as GitRepository, Kustomization, HelmRelease,
                        App or KluctlDeployment.
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that it must have.
                      type: object
                    name:
                      description: A name, or * for any.
                      type: string
                    namespace:
                      description: By default, that of the resource which refers to
                        it.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              exclusionList:
                description: Regular expressions, none of which a message may match.
                items:
                  type: string
                type: array
              inclusionList:
                description: Regular expressions. If there are any, a message must
                  match one.
                items:
                  type: string
                type: array
              providerRef:
                description: A Provider in the same namespace.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              summary:
                description: The same as summary in eventMetadata.
                type: string
              suspend:
                description: Sends nothing until it is unset.
                type: boolean
            required:
            - providerRef
            - eventSources
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: Which events go to a Provider.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which events go to a Provider.
            properties:
              eventMetadata:
                additionalProperties:
                  type: string
                description: Added to each message.
                type: object
              eventSeverity:
                default: info
                description: With error, only warnings are sent.
                enum:
                - info
                - error
                type: string
              eventSources:
                description: The resources whose events are sent.
                items:
                  description: One resource, or several of a kind.
                  properties:
                    apiVersion:
                      description: By default, the one that Bowline serves for the
                        kind.
                      type: string
                    filter:
                      description: 'In a Receiver: a CEL expression over req and res
                        that must hold, besides resourceFilter.'
                      type: string
                    kind:
                      description: Such as GitRepository, Kustomization, HelmRelease,
                        App or KluctlDeployment.
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that it must have.
                      type: object
                    name:
                      description: A name, or * for any.
                      type: string
                    namespace:
                      description: By default, that of the resource which refers to
                        it.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              exclusionList:
                description: Regular expressions, none of which a message may match.
                items:
                  type: string
                type: array
              inclusionList:
                description: Regular expressions. If there are any, a message must
                  match one.
                items:
                  type: string
                type: array
              providerRef:
                description: A Provider in the same namespace.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              summary:
                description: The same as summary in eventMetadata.
                type: string
              suspend:
                description: Sends nothing until it is unset.
                type: boolean
            required:
            - providerRef
            - eventSources
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Which events go to a Provider.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which events go to a Provider.
            properties:
              eventMetadata:
                additionalProperties:
                  type: string
                description: Added to each message.
                type: object
              eventSeverity:
                default: info
                description: With error, only warnings are sent.
                enum:
                - info
                - error
                type: string
              eventSources:
                description: The resources whose events are sent.
                items:
                  description: One resource, or several of a kind.
                  properties:
                    apiVersion:
                      description: By default, the one that Bowline serves for the
                        kind.
                      type: string
                    filter:
                      description: 'In a Receiver: a CEL expression over req and res
                        that must hold, besides resourceFilter.'
                      type: string
                    kind:
                      description: Such as GitRepository, Kustomization, HelmRelease,
                        App or KluctlDeployment.
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that it must have.
                      type: object
                    name:
                      description: A name, or * for any.
                      type: string
                    namespace:
                      description: By default, that of the resource which refers to
                        it.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              exclusionList:
                description: Regular expressions, none of which a message may match.
                items:
                  type: string
                type: array
              inclusionList:
                description: Regular expressions. If there are any, a message must
                  match one.
                items:
                  type: string
                type: array
              providerRef:
                description: A Provider in the same namespace.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              summary:
                description: The same as summary in eventMetadata.
                type: string
              suspend:
                description: Sends nothing until it is unset.
                type: boolean
            required:
            - providerRef
            - eventSources
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels:
    app.kubernetes.io/part-of: bowline
  name: receivers.notification.toolkit.fluxcd.io
spec:
  conversion:
    strategy: None
  group: notification.toolkit.fluxcd.io
  names:
    categories:
    - all
    - fluxcd
    - fluxcd-notifications
    kind: Receiver
    listKind: ReceiverList
    plural: receivers
    singular: receiver
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A webhook that has resources reconciled at once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A webhook that has resources reconciled at once.
            properties:
              events:
                description: The events of GitHub, GitLab or Bitbucket that count;
                  by default all.
                items:
                  type: string
                type: array
              interval:
                description: The time between two looks at the Secret for the status;
                  10m by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              oidcProviders:
                description: The issuers of tokens for the type generic-oidc.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              resourceFilter:
                description: A CEL expression over req, the body, and res, a resource's
                  metadata, that must hold.
                type: string
              resources:
                description: The resources to reconcile.
                items:
                  description: One resource, or several of a kind.
                  properties:
                    apiVersion:
                      description: By default, the one that Bowline serves for the
                        kind.
                      type: string
                    filter:
                      description: 'In a Receiver: a CEL expression over req and res
                        that must hold, besides resourceFilter.'
                      type: string
                    kind:
                      description: Such as GitRepository, Kustomization, HelmRelease,
                        App or KluctlDeployment.
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that it must have.
                      type: object
                    name:
                      description: A name, or * for any.
                      type: string
                    namespace:
                      description: By default, that of the resource which refers to
                        it.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              secretRef:
                description: A Secret with the token.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Turns all requests away until it is unset.
                type: boolean
              type:
                description: generic, generic-hmac, github, gitlab, bitbucket or harbor.
                type: string
            required:
            - type
            - resources
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A webhook that has resources reconciled at once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A webhook that has resources reconciled at once.
            properties:
              events:
                description: The events of GitHub, GitLab or Bitbucket that count;
                  by default all.
                items:
                  type: string
                type: array
              interval:
                description: The time between two looks at the Secret for the status;
                  10m by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              oidcProviders:
                description: The issuers of tokens for the type generic-oidc.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              resourceFilter:
                description: A CEL expression over req, the body, and res, a resource's
                  metadata, that must hold.
                type: string
              resources:
                description: The resources to reconcile.
                items:
                  description: One resource, or several of a kind.
                  properties:
                    apiVersion:
                      description: By default, the one that Bowline serves for the
                        kind.
                      type: string
                    filter:
                      description: 'In a Receiver: a CEL expression over req and res
                        that must hold, besides resourceFilter.'
                      type: string
                    kind:
                      description: Such as GitRepository, Kustomization, HelmRelease,
                        App or KluctlDeployment.
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that it must have.
                      type: object
                    name:
                      description: A name, or * for any.
                      type: string
                    namespace:
                      description: By default, that of the resource which refers to
                        it.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              secretRef:
                description: A Secret with the token.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Turns all requests away until it is unset.
                type: boolean
              type:
                description: generic, generic-hmac, github, gitlab, bitbucket or harbor.
                type: string
            required:
            - type
            - resources
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A webhook that has resources reconciled at once.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A webhook that has resources reconciled at once.
            properties:
              events:
                description: The events of GitHub, GitLab or Bitbucket that count;
                  by default all.
                items:
                  type: string
                type: array
              interval:
                description: The time between two looks at the Secret for the status;
                  10m by default.
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              oidcProviders:
                description: The issuers of tokens for the type generic-oidc.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              resourceFilter:
                description: A CEL expression over req, the body, and res, a resource's
                  metadata, that must hold.
                type: string
              resources:
                description: The resources to reconcile.
                items:
                  description: One resource, or several of a kind.
                  properties:
                    apiVersion:
                      description: By default, the one that Bowline serves for the
                        kind.
                      type: string
                    filter:
                      description: 'In a Receiver: a CEL expression over req and res
                        that must hold, besides resourceFilter.'
                      type: string
                    kind:
                      description: Such as GitRepository, Kustomization, HelmRelease,
                        App or KluctlDeployment.
                      type: string
                    matchLabels:
                      additionalProperties:
                        type: string
                      description: Labels that it must have.
                      type: object
                    name:
                      description: A name, or * for any.
                      type: string
                    namespace:
                      description: By default, that of the resource which refers to
                        it.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              secretRef:
                description: A Secret with the token.
                properties:
                  name:
                    description: The object's name.
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Turns all requests away until it is unset.
                type: boolean
              type:
                description: generic, generic-hmac, github, gitlab, bitbucket or harbor.
                type: string
            required:
            - type
            - resources
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the resource can be used.
            properties:
              conditions:
                description: Ready, and Stalled when only a change of the spec can
                  help.
                items:
                  description: One aspect of a resource's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the resource that this condition
                        describes.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, as one word for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastHandledReconcileAt:
                description: The last value of the annotation reconcile.fluxcd.io/requestedAt
                  that was acted on.
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                type: integer
              webhookPath:
                description: 'Of a Receiver: the path at which it listens.'
                type: string
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
