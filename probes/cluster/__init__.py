"""Reaches many machines, through ClusterShell and the ssh or srun of the user."""
