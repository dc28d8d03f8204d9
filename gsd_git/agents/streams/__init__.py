"""Reading what each agent program prints."""
