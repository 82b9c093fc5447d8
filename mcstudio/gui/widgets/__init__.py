"""Small widgets that views and forms share."""
