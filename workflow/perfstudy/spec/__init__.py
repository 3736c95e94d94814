"""What users write: studies, machines, applications and tools."""
