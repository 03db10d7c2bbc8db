"""The skill cases: does the host list a skill, and does its body reach the model?"""
