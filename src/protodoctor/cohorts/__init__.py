"""Who is studied, what is predicted of them, and how they are split."""
