"""The spotter's last step: group characters into words and lines, and let the line correct them."""
