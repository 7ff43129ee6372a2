"""Any Hugging Face encoder."""
