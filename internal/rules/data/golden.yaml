golden/unreadable: >-
  Part of a previous golden file cannot be read, so changes to that part are not checked as updates.
