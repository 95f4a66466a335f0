"""Which threshold is in use and which is recommended, and what each way of deciding costs."""
