"""From a lab's files to the trial table: formats, cells, column mapping and order."""
