"""One talker, known by voice and lips: learning them, finding them and restoring their sound."""
