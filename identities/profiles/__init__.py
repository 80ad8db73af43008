"""Who a person is to an agent."""
