"""A stand-in for Llama Stack, with those of its behaviours that a pod's spec has to suit.

It behaves as the version that its package metadata names.
"""
