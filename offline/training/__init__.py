"""Posts to a model: pooling, LDA, the choice of K and the study."""
