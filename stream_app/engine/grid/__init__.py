"""The topic × time grid: posts, cells, bursts and topic measures. Pure: values in, values out."""
