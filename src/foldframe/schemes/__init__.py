"""The schemes, a file for each family: arguments, then summarise, plan and label."""
