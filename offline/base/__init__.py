"""What every part needs: errors, progress, times, folders and compiled kernels."""
