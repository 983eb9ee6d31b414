output/foreign-file: >-
  Something that precast did not write is where a generated file goes. It is never overwritten.
output/shared-base: >-
  A render of some clusters would change a base that other clusters use.
output/record: >-
  The record of generated files was written by a newer precast.
