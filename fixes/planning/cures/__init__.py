"""How each kind of want is met. Every function here adds steps to a draft."""
