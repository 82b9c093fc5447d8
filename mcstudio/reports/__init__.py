"""A run for people to read: one description of its report, set as PDF or HTML; and its workbook."""
