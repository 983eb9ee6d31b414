project/invalid: >-
  The project file has an entry that fits the schema and cannot work.
project/required-version: >-
  This version of precast is outside spec.requiredVersion, or that is not a range of versions.
project/duplicate-name: >-
  Two clusters or two apps have one name.
project/no-match: >-
  A selector matches no cluster, the target of an override or patch matches nothing on any cluster, or a
  deletion in a patch finds nothing to delete.
project/no-files: >-
  A path or glob stands for no file.
project/outside: >-
  A path, or a symbolic link on it, leaves the folder of the project.
project/unreadable: >-
  A file or folder that the project names cannot be read.
