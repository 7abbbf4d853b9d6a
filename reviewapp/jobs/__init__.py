"""Work that is owed. A broker may lose a task or deliver it twice, so the rows decide."""
